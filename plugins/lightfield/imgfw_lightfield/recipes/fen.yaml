# The same as lightfield.depth, by a FEN network; --set depth.network=fen_a picks another.
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  depth:
    use: lightfield.fen_disparity
    from: {light_field: scene.light_field}
  metric:
    use: disparity.depth
    from: {disparity: depth.disparity, camera: scene.camera}
  cloud:
    use: depth.points
    from: {depth: metric.depth, camera: scene.camera, image: scene.image, confidence: depth.confidence}
  score:
    use: disparity.score
    from: {estimate: depth.disparity, truth: scene.truth}
save:
  disparity.pfm: depth.disparity
  disparity.png: depth.disparity
  confidence.pfm: depth.confidence
  depth.pfm: metric.depth
  points.ply: cloud.point_cloud
