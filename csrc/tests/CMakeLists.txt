# Python compiles the tables, so hsearch must be installed for this interpreter. The tests are plain C.
find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

foreach(test test_decode test_speech test_allocations)
  add_executable(${test} ${test}.c)
  target_compile_options(${test} PRIVATE -Wall -Wextra $<$<BOOL:${HSEARCH_WERROR}>:-Werror>)
  target_link_libraries(${test} PRIVATE hsearch Threads::Threads)
endforeach()
target_include_directories(test_allocations PRIVATE ..)
target_link_options(test_allocations PRIVATE "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc")

add_test(NAME write_case COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_case.py)
add_test(NAME decode COMMAND test_decode)
add_test(NAME speech COMMAND test_speech)
add_test(NAME threads COMMAND test_speech threads)
set_tests_properties(write_case PROPERTIES FIXTURES_SETUP case
                     ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR})
set_tests_properties(decode speech threads PROPERTIES FIXTURES_REQUIRED case)

foreach(kind sphinx_tied gaussians frames segmental pieces large_ngram posteriors random_1)
  add_test(NAME allocations_${kind} COMMAND test_allocations ${kind})
  set_tests_properties(allocations_${kind} PROPERTIES FIXTURES_REQUIRED case)
endforeach()
