# From a light field to planes: a portrait, the viewer, and a check of the planes' blur against the light field's own.
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  depth:
    use: lightfield.disparity
    from: {light_field: scene.light_field}
  planes:
    use: mpi.planes
    with: {blur_px: 4}    # the aperture of a 9×9 grid, in view spacings
    from: {image: scene.image, depth: depth.disparity}
  portrait:
    use: mpi.render
    with: {blur: 0.02}
    from: {planes: planes}
  lens:
    use: mpi.render
    with: {focus: 1, highlights: 1}
    from: {planes: planes}
  truth:
    use: lightfield.refocus
    with: {disparity: 1, aperture: 4}
    from: {light_field: scene.light_field}
  score:
    use: image.score
    from: {estimate: lens, truth: truth}
save:
  portrait.png: portrait
  refocused.png: lens
  layers/: planes
  viewer.html: planes
