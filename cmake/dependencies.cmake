# What the library links. It is static, so the installed package reads this file too.
# library-packages.txt has the same libraries under Debian's names.
find_package(PkgConfig REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(STEMFILL_NATIVE REQUIRED IMPORTED_TARGET
                  fftw3 fftw3f flac sndfile libhwy>=1.0 openblas lapacke soxr)
