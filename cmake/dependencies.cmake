# What the library links. It is static, so the installed package reads this file too.
# library-packages.txt has the same libraries under Debian's names.
find_package(PkgConfig REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)  # asking for 3.4 would refuse version 5
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)  # a library of its own outside glibc
find_package(TBB 2021.6 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(STEMFILL_NATIVE REQUIRED IMPORTED_TARGET
                  fftw3 fftw3f flac sndfile libhwy>=1.0 soxr)
