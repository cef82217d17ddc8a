cmake_minimum_required(VERSION 3.18)
project(octomap_msgs)
set(dependencies geometry_msgs std_msgs)
include(../messages.cmake)
