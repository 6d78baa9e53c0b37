# find_package(stemfill) gives the target stemfill::stemfill.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/stemfill-targets.cmake)
