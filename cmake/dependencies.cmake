# What the library links. It is static, so the installed package reads this file too.
# library-packages.txt has the same libraries under Debian's names.
find_package(PkgConfig REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(STEMFILL_NATIVE REQUIRED IMPORTED_TARGET
                  fftw3 fftw3f sndfile libhwy>=1.0 openblas lapacke soxr libpng)

if(NOT TARGET stemfill::csv)
  find_library(STEMFILL_CSV_LIBRARY csv REQUIRED)
  find_path(STEMFILL_CSV_INCLUDE_DIR csv.h REQUIRED)
  add_library(stemfill::csv UNKNOWN IMPORTED)
  set_target_properties(stemfill::csv PROPERTIES IMPORTED_LOCATION ${STEMFILL_CSV_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${STEMFILL_CSV_INCLUDE_DIR})
endif()
