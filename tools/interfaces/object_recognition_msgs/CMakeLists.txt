cmake_minimum_required(VERSION 3.18)
project(object_recognition_msgs)
set(dependencies std_msgs)
include(../messages.cmake)
