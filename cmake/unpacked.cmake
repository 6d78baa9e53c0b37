# The toolchain for packages that setup.sh unpacked under .deps/ for want of root.
cmake_path(SET CMAKE_SYSROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.deps/sysroot)

# What is built must run outside setup.sh too. The old kind of run path, unlike the new, also
# serves the libraries that our libraries load.
file(GLOB library_folder ${CMAKE_SYSROOT}/usr/lib/*-linux-gnu)
list(JOIN library_folder : library_folder)
foreach(kind EXE MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-Wl,--disable-new-dtags \"-Wl,-rpath,${library_folder}\"")
endforeach()
set(CMAKE_SKIP_RPATH ON)
