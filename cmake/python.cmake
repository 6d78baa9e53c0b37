# The extension module. scikit-build-core turns this on and installs the component "python".
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE)
target_compile_options(nanobind-static PRIVATE -w)  # not ours to fix
stemfill_add_folder(_core python/bindings)
target_link_libraries(_core PRIVATE stemfill_internals)
# The library's symbols must not meet those of another module in the same process.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

install(TARGETS _core LIBRARY DESTINATION stemfill COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS stemfill RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
