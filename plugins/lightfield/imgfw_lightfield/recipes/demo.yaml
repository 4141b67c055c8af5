# lightfield.depth on a simulated scene.
steps:
  scene:
    use: lightfield.simulate
    with: {seed: 9, size: 256, objects: 5}
  depth:
    use: lightfield.disparity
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
