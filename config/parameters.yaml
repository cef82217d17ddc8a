# Every parameter at its default. Copy this file, and pass it as params:=FILE.
# The folders `models` and `photos` are arguments of the launch file.

/**/model_builder:
  ros__parameters:
    # Configure and activate at once, without a lifecycle manager. Read at start-up.
    autostart: true
    # Which form of the image topic to read; auto prefers raw, unless that is silent. One of auto, raw, compressed.
    transport: "auto"
    # Of the camera subscriptions; auto matches the publisher. One of auto, reliable, best_effort.
    reliability: "auto"
    # Worker threads; 0 for one a processor, up to 4. 0 to 64.
    threads: 0
    # Whether the image is rectified; auto goes by the topic's name and the CameraInfo. One of auto, yes, no.
    rectified: "auto"
    # Metres of one unit of depth; 0 for millimetres in 16 bits and metres in floats. 0 to 1.
    depth_scale: 0.0
    # Seconds by which the stamps of depth and image may differ. 0 to 1.
    depth_tolerance: 0.025
    # Refuse depth whose frame_id is not the image's, as unregistered.
    check_depth_frame: true

/**/view_matcher:
  ros__parameters:
    # Configure and activate at once, without a lifecycle manager. Read at start-up.
    autostart: true
    # Which form of the image topic to read; auto prefers raw, unless that is silent. One of auto, raw, compressed.
    transport: "auto"
    # Of the camera subscriptions; auto matches the publisher. One of auto, reliable, best_effort.
    reliability: "auto"
    # Worker threads; 0 for one a processor, up to 4. 0 to 64.
    threads: 0
    # Follow objects from frame to frame. If false, each frame is searched afresh.
    track: true
    # Comma-separated names to look for; empty for all.
    objects: ""
    # Among how many matchers the objects are divided. 1 to 64.
    shares: 1
    # Which of those shares this matcher takes. 0 to 63.
    share: 0
    # Larger images are scaled down to this longer side, and for outlines to 5/8 of it. 160 to 8192.
    max_size: 1280
    # Metres from which plain objects of known size are sought. 0.01 to 15.0.
    near: 0.1
    # Metres up to which plain objects of known size are sought. 0.01 to 15.0.
    far: 4.0
    # Whether the image is rectified; auto goes by the topic's name and the CameraInfo. One of auto, yes, no.
    rectified: "auto"
    # Metres of one unit of depth; 0 for millimetres in 16 bits and metres in floats. 0 to 1.
    depth_scale: 0.0
    # Seconds by which the stamps of depth and image may differ. 0 to 1.
    depth_tolerance: 0.025
    # Refuse depth whose frame_id is not the image's, as unregistered.
    check_depth_frame: true

/**/gam_scorer:
  ros__parameters:
    # Configure and activate at once, without a lifecycle manager. Read at start-up.
    autostart: true
    # Which form of the image topic to read; auto prefers raw, unless that is silent. One of auto, raw, compressed.
    transport: "auto"
    # Of the camera subscriptions; auto matches the publisher. One of auto, reliable, best_effort.
    reliability: "auto"
    # Worker threads; 0 for one a processor, up to 4. 0 to 64.
    threads: 0
    # Larger images are scaled down to this longer side, and for outlines to 5/8 of it. 160 to 8192.
    max_size: 1280
    # Metres from which plain objects of known size are sought. 0.01 to 15.0.
    near: 0.1
    # Metres up to which plain objects of known size are sought. 0.01 to 15.0.
    far: 4.0
    # Detections that score less are dropped. 0.05 to 0.99.
    min_score: 0.5
    # Publish a TF frame for each object, grasp point and part.
    publish_tf: true
    # Whether the image is rectified; auto goes by the topic's name and the CameraInfo. One of auto, yes, no.
    rectified: "auto"
    # Metres of one unit of depth; 0 for millimetres in 16 bits and metres in floats. 0 to 1.
    depth_scale: 0.0
    # Seconds by which the stamps of depth and image may differ. 0 to 1.
    depth_tolerance: 0.025
    # Refuse depth whose frame_id is not the image's, as unregistered.
    check_depth_frame: true
    # Seconds that a frame may take to arrive; used if the camera's clock is ahead. 0 to 60.
    max_latency: 1.0
    # Keep MoveIt's planning scene up to date, if moveit_msgs is installed.
    collision_objects: true
    # Seconds for which an object's place must look empty before it leaves the scene. 0.1 to 3600.
    collision_timeout: 1.0
    # Add the table to the planning scene, as a plane.
    collision_table: true
    # The fixed TF frame of poses and grasps; empty for the image's.
    target_frame: ""
    # parallel:OPENING, suction:DIAMETER or a file; empty for no grasps.
    gripper: ""
    # The marked grasp point near which grasps are preferred.
    prefer: ""

/**/part_tracker:
  ros__parameters:
    # Configure and activate at once, without a lifecycle manager. Read at start-up.
    autostart: true
    # Which form of the image topic to read; auto prefers raw, unless that is silent. One of auto, raw, compressed.
    transport: "auto"
    # Of the camera subscriptions; auto matches the publisher. One of auto, reliable, best_effort.
    reliability: "auto"
    # Worker threads; 0 for one a processor, up to 4. 0 to 64.
    threads: 0
    # Follow objects from frame to frame. If false, each frame is searched afresh.
    track: true
    # Comma-separated names to look for; empty for all.
    objects: ""
    # Detections that score less are dropped. 0.05 to 0.99.
    min_score: 0.5
    # Publish a TF frame for each object, grasp point and part.
    publish_tf: true
    # Whether the image is rectified; auto goes by the topic's name and the CameraInfo. One of auto, yes, no.
    rectified: "auto"
    # Metres of one unit of depth; 0 for millimetres in 16 bits and metres in floats. 0 to 1.
    depth_scale: 0.0
    # Seconds by which the stamps of depth and image may differ. 0 to 1.
    depth_tolerance: 0.025
    # Refuse depth whose frame_id is not the image's, as unregistered.
    check_depth_frame: true
    # a, b, c, d of the plane ax + by + cz + d = 0 in which parts lie, in the optical frame.
    work_plane: ""
    # Gives prismatic joints in metres without depth or a work plane; 0 if unknown. 0 to 1.
    metres_per_pixel: 0.0
