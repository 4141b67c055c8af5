# From a light field to a focus stack, its planes and their depth, scored against the light field's truth.
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  range:    # only tells the stack where to begin and end
    use: lightfield.disparity
    with: {passes: 0}
    from: {light_field: scene.light_field}
  stack:
    use: lightfield.focus_stack
    from: {light_field: scene.light_field, disparity: range.disparity}
  sharp:
    use: mpi.network
    from: {stack: stack}
  planes:
    use: mpi.planes
    from: {image: sharp.image, depth: sharp.disparity, stack: stack}
  flat:
    use: mpi.flatten
    from: {planes: planes}
  metric:
    use: disparity.depth
    from: {disparity: flat.disparity, camera: scene.camera}
  image_score:
    use: image.score
    from: {estimate: flat.image, truth: scene.image}
  disparity_score:
    use: disparity.score
    from: {estimate: flat.disparity, truth: scene.truth}
  depth_score:
    use: depth.score
    with: {border: 15}
    from: {estimate: metric.depth, truth: scene.true_depth}
save:
  all_in_focus.png: flat.image
  disparity.png: flat.disparity
  depth.pfm: metric.depth
  viewer.html: planes
