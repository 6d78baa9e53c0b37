# Two components: "program" (with its manual and shell completion) and "library".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Installs what the program prints when it is given the remaining arguments.
function(stemfill_install_printout name destination)
  set(printout ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(OUTPUT ${printout} COMMAND stemfill ${ARGN} > ${printout} DEPENDS stemfill)
  target_sources(stemfill_printouts PRIVATE ${printout})
  install(FILES ${printout} DESTINATION ${destination} COMPONENT program)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
add_custom_target(stemfill_printouts ALL)
stemfill_install_printout(stemfill.1 ${CMAKE_INSTALL_MANDIR}/man1 --man-page)
stemfill_install_printout(stemfill ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
                          --completion bash)
stemfill_install_printout(_stemfill ${CMAKE_INSTALL_DATADIR}/zsh/site-functions --completion zsh)
install(TARGETS stemfill COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/stemfill)
install(TARGETS stemfill_library EXPORT stemfill-targets COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY lib/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT library)
install(EXPORT stemfill-targets NAMESPACE stemfill:: DESTINATION ${package_dir} COMPONENT library)
write_basic_package_version_file(stemfill-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/stemfill-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/stemfill-config-version.cmake
        DESTINATION ${package_dir} COMPONENT library)
