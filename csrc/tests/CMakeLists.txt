# Python compiles the tables, so hsearch must be installed for this interpreter. The test itself is plain C.
find_package(Python REQUIRED COMPONENTS Interpreter)

add_executable(test_decode test_decode.c)
target_compile_options(test_decode PRIVATE -Wall -Wextra $<$<BOOL:${HSEARCH_WERROR}>:-Werror>)
target_link_libraries(test_decode PRIVATE hsearch)

add_test(NAME write_case COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_case.py)
add_test(NAME decode COMMAND test_decode)
set_tests_properties(write_case PROPERTIES FIXTURES_SETUP case)
set_tests_properties(decode PROPERTIES FIXTURES_REQUIRED case)
