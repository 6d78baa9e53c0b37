cmake_minimum_required(VERSION 3.22)
project(stemfill VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Completes, separates, repairs and scores sound with something missing")

option(STEMFILL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STEMFILL_WERROR "Treat warnings as errors" OFF)
# Parsing Eigen once per folder, not once per file, halves a clean build.
option(CMAKE_UNITY_BUILD "Compile each folder as one translation unit" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -fvect-cost-model=dynamic -DNDEBUG")
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # scanning would turn the unity build off
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno
                    $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>
                    $<$<BOOL:${STEMFILL_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)  # GCC takes each included source for a header
endif()
# SSSE3 and the extensions of AVX-512, whose bits lie below its own, add only compile time. SVE
# vectors cannot be kept in arrays.
add_compile_definitions(
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
add_link_options($<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

include(cmake/dependencies.cmake)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

# Adds every source below `folder` to `target`, with one unity group per subfolder. A third
# argument is a pattern of the folders to leave out.
function(stemfill_add_folder target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "^(${ARGN})/")
  foreach(source IN LISTS sources)
    target_sources(${target} PRIVATE ${source})
    # Highway includes a kernel once per vector target, so kernels stand alone. So does the
    # one function that the tuner replaces.
    if(source MATCHES "(_kernel|/tunable)\\.cpp$")
      # Unoptimised, each vector instruction would be several calls.
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                                  COMPILE_OPTIONS $<$<CONFIG:Debug>:-O1>)
    else()
      cmake_path(GET source PARENT_PATH group)
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE <Eigen/Core>)
  endif()
endfunction()

# Public headers are included as "stemfill/FOLDER/NAME.h", and private ones as "FOLDER/NAME.h".
add_library(stemfill_library STATIC)
add_library(stemfill::stemfill ALIAS stemfill_library)
stemfill_add_folder(stemfill_library lib)
stemfill_add_folder(stemfill_library eval/score)
set_target_properties(stemfill_library PROPERTIES OUTPUT_NAME stemfill EXPORT_NAME stemfill)
target_compile_features(stemfill_library PUBLIC cxx_std_20)
target_compile_definitions(stemfill_library PRIVATE STEMFILL_VERSION="${PROJECT_VERSION}")
target_include_directories(stemfill_library PRIVATE lib eval
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
target_link_libraries(stemfill_library
  PUBLIC Eigen3::Eigen fmt::fmt
  PRIVATE PkgConfig::STEMFILL_NATIVE Iconv::Iconv TBB::tbb nlohmann_json::nlohmann_json
          $<BUILD_INTERFACE:Boost::headers>)

# The library with its private headers, for the project's own use.
add_library(stemfill_internals INTERFACE)
target_include_directories(stemfill_internals INTERFACE lib eval)
target_link_libraries(stemfill_internals INTERFACE stemfill::stemfill)

# What only the program needs, and so is not in the installed library.
add_library(stemfill_figures STATIC)
foreach(folder app/report eval/experiment eval/plot)
  stemfill_add_folder(stemfill_figures ${folder})
endforeach()
target_include_directories(stemfill_figures PUBLIC app)
target_link_libraries(stemfill_figures PUBLIC stemfill_internals
                      PRIVATE PkgConfig::STEMFILL_NATIVE PkgConfig::PNG nlohmann_json::nlohmann_json)

add_library(stemfill_commands OBJECT)
stemfill_add_folder(stemfill_commands app app/report)
target_link_libraries(stemfill_commands PUBLIC stemfill_figures Boost::program_options)

add_executable(stemfill)
target_link_libraries(stemfill PRIVATE stemfill_commands)

# The program with constants that the tuner can set; see lib/core/tunable.h. It is not installed.
add_executable(stemfill-tunable EXCLUDE_FROM_ALL eval/quality/tunable.cpp)
target_link_libraries(stemfill-tunable PRIVATE stemfill_commands)

if(STEMFILL_TESTS)
  enable_testing()
  find_package(doctest REQUIRED)
  add_executable(stemfill_tests)
  stemfill_add_folder(stemfill_tests tests "tests/(fuzz|consumer)")
  set_source_files_properties(tests/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # The time goes into the library, so optimising the tests' own code only slows the build.
  target_compile_options(stemfill_tests PRIVATE -O0)
  target_include_directories(stemfill_tests PRIVATE tests)
  target_compile_definitions(stemfill_tests PRIVATE STEMFILL_PROGRAM="$<TARGET_FILE:stemfill>"
                             STEMFILL_ASSETS="${PROJECT_SOURCE_DIR}/assets"
                             DOCTEST_COUNTER=__COUNTER__)  # line numbers repeat in a unity build
  target_link_libraries(stemfill_tests PRIVATE stemfill_figures doctest::doctest
                        PkgConfig::STEMFILL_NATIVE nlohmann_json::nlohmann_json)
  add_dependencies(stemfill_tests stemfill)
  include(${doctest_DIR}/doctest.cmake)
  # A name that doctest's filter misreads would otherwise pass without running.
  doctest_discover_tests(stemfill_tests PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  add_test(NAME "an outside project builds and runs against the installed library"
           COMMAND ${PROJECT_SOURCE_DIR}/tests/consumer/test.sh ${PROJECT_BINARY_DIR}
                   "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
endif()

if(SKBUILD)
  include(cmake/python.cmake)
endif()
include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/debian.cmake)
endif()
