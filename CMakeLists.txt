cmake_minimum_required(VERSION 3.18)
project(gam_recognition)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES geometry_msgs std_msgs)

# rosidl exports NumPy's include folder, which CMake refuses if a virtual environment in this tree
# holds it. Nobody who links to the messages needs it.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# rosidl has installed a Python package of this name already, so the library joins it there.
ament_get_python_install_dir(python_dir)
install(DIRECTORY gam_recognition/ DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN "*.pyc" EXCLUDE PATTERN "*.so" EXCLUDE PATTERN "*.d.ts" EXCLUDE)
# Or every start would compile it again, where the installed folder cannot be written.
install(CODE "execute_process(COMMAND \"${Python3_EXECUTABLE}\" -m compileall -q
  \"\$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${python_dir}/${PROJECT_NAME}\")")
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_gtest REQUIRED)
  find_package(ament_cmake_pytest REQUIRED)
  # Run from the build folder: the source folder lacks the messages and the core.
  ament_add_pytest_test(test_python test TIMEOUT 3600 WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
endif()

set(GAM_CORE_DESTINATION ${python_dir}/${PROJECT_NAME} CACHE STRING "" FORCE)
add_subdirectory(cpp_core)

function(add_program name module)
  set(script ${CMAKE_BINARY_DIR}/programs/${name})
  file(WRITE ${script} "#!${Python3_EXECUTABLE}\nfrom gam_recognition.cli.start import start\n\n"
    "raise SystemExit(start(\"${module}\"))\n")
  foreach(destination ${ARGN})
    install(PROGRAMS ${script} DESTINATION ${destination})
  endforeach()
  # A symlink install keeps the file's own permissions.
  execute_process(COMMAND chmod +x ${script})
endfunction()

add_program(gamrec gam_recognition.cli.main bin lib/${PROJECT_NAME})
foreach(node model_builder view_matcher gam_scorer part_tracker with_transport)
  add_program(${node} gam_recognition.nodes.${node} lib/${PROJECT_NAME})
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
