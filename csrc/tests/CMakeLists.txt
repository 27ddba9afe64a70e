# Python compiles the tables, so hsearch must be installed for this interpreter. The tests are plain C.
find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

foreach(test test_decode test_speech)
  add_executable(${test} ${test}.c)
  target_compile_options(${test} PRIVATE -Wall -Wextra $<$<BOOL:${HSEARCH_WERROR}>:-Werror>)
  target_link_libraries(${test} PRIVATE hsearch Threads::Threads)
endforeach()
target_link_options(test_speech PRIVATE "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc")

add_test(NAME write_case COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_case.py)
add_test(NAME decode COMMAND test_decode)
add_test(NAME speech COMMAND test_speech)
add_test(NAME threads COMMAND test_speech threads)
add_test(NAME allocations COMMAND test_speech allocations)
set_tests_properties(write_case PROPERTIES FIXTURES_SETUP case)
set_tests_properties(decode speech threads allocations PROPERTIES FIXTURES_REQUIRED case)
