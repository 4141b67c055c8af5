# A light field's picture and depth → the simulated dual-pixel camera → the autofocus loop.
# Any image with a depth or a disparity will do, such as those of image.read and depth.read.
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  depth:
    use: lightfield.disparity
    from: {light_field: scene.light_field}
  camera:
    use: autofocus.camera_before
    from: {image: scene.image, depth: depth.disparity}
  loop:
    use: autofocus.loop
    from: {rig: camera}
  view:
    use: autofocus.take
    from: {rig: camera}
save:
  paths.csv: loop.chart
  paths.png: loop.chart
  pair/: view.pair
