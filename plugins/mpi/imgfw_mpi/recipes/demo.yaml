# mpi.stack on a simulated stack from a lens that breathes.
steps:
  scene:
    use: mpi.simulate
    with: {seed: 4, breathing: 0.03, shake: 1, noise: 1}
  align:
    use: mpi.align
    from: {stack: scene.stack}
  sharp:
    use: mpi.network
    from: {stack: align.stack, alignment: align.alignment}
  planes:
    use: mpi.planes
    from: {image: sharp.image, depth: sharp.disparity, stack: align.stack}
  score:
    use: image.score
    from: {estimate: sharp.image, truth: scene.truth}
  depth_score:
    use: disparity.score_relative
    from: {estimate: sharp.disparity, truth: scene.true_disparity}
save:
  all_in_focus.tif: sharp.image
  depth.pfm: sharp.depth
  confidence.pfm: sharp.confidence
  layers/: planes
  viewer.html: planes
  alignment.json: align.alignment
