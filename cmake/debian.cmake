# `cpack` in the build folder makes one Debian package of each component.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program library)
set(CPACK_PACKAGE_CONTACT "The stemfill maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-layout.cmake)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME stemfill)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS ffmpeg)  # it is run, not linked
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The program, its manual and shell completion.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libstemfill-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The static C++ library, its headers and its CMake package.")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/library-packages.txt library_packages)
list(APPEND library_packages ffmpeg)
list(JOIN library_packages ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS)

include(CPack)
