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
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno -fno-semantic-interposition
                    $<$<BOOL:${STEMFILL_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)  # GCC takes each included source for a header
endif()
# The first two vector targets add only compile time; SVE vectors cannot be kept in arrays.
add_compile_definitions(
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)

# Headers are included as "stemfill/FOLDER/NAME.h", in the tree as after installation.
set(STEMFILL_FOLDERS lib/core lib/io lib/spectral lib/factor lib/restore lib/separate eval)
set(STEMFILL_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${STEMFILL_INCLUDE_DIR}/stemfill)

# Adds every source below `folder` to `target`, with one unity group per subfolder.
function(stemfill_add_folder target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "^(tests/(fuzz|consumer)|eval/bench)/")
  foreach(source IN LISTS sources)
    target_sources(${target} PRIVATE ${source})
    # Highway includes a kernel once per vector target, so kernels stand alone.
    if(NOT source MATCHES "_kernel\\.cpp$")
      cmake_path(GET source PARENT_PATH group)
      string(MAKE_C_IDENTIFIER ${group} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

add_library(stemfill_library STATIC)
add_library(stemfill::stemfill ALIAS stemfill_library)
foreach(folder IN LISTS STEMFILL_FOLDERS)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${STEMFILL_INCLUDE_DIR}/stemfill/${name} SYMBOLIC)
  stemfill_add_folder(stemfill_library ${folder})
endforeach()
set_target_properties(stemfill_library PROPERTIES OUTPUT_NAME stemfill EXPORT_NAME stemfill)
target_compile_features(stemfill_library PUBLIC cxx_std_20)
target_compile_definitions(stemfill_library PRIVATE STEMFILL_VERSION="${PROJECT_VERSION}")
target_include_directories(stemfill_library PUBLIC $<BUILD_INTERFACE:${STEMFILL_INCLUDE_DIR}>)
target_link_libraries(stemfill_library
  PUBLIC Eigen3::Eigen fmt::fmt
  PRIVATE PkgConfig::STEMFILL_NATIVE TBB::tbb nlohmann_json::nlohmann_json
          $<BUILD_INTERFACE:Boost::headers>)

add_executable(stemfill)
stemfill_add_folder(stemfill app)
target_link_libraries(stemfill PRIVATE stemfill::stemfill Boost::program_options)

if(STEMFILL_TESTS)
  enable_testing()
  find_package(doctest REQUIRED)
  add_executable(stemfill_tests)
  stemfill_add_folder(stemfill_tests tests)
  set_source_files_properties(tests/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # The time goes into the library, so optimising the tests' own code only slows the build.
  target_compile_options(stemfill_tests PRIVATE -O0)
  target_include_directories(stemfill_tests PRIVATE tests)
  target_compile_definitions(stemfill_tests PRIVATE STEMFILL_PROGRAM="$<TARGET_FILE:stemfill>"
                             STEMFILL_ASSETS="${PROJECT_SOURCE_DIR}/assets")
  target_link_libraries(stemfill_tests PRIVATE stemfill::stemfill doctest::doctest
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
