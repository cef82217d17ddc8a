cmake_minimum_required(VERSION 3.18)
project(tf2_msgs)
set(dependencies geometry_msgs)
include(../messages.cmake)
