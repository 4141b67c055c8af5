# The multi-plane paper's second experiment. Fitted to nine settings of focus, the planes are right, and predict the tenth.
steps:
  scene:
    use: mpi.simulate
    with: {kind: two_planes, size: 128, blur: 6, bits: 16, f_numbers: [2, 2.8, 4]}
  split:
    use: mpi.leave_out
    from: {stack: scene.stack}
  planes:
    use: mpi.fit
    with: {positions: [-3, 3], blur_px: 1}
    from: {stack: split.stack}
  frame:
    use: mpi.score_frames
    from: {planes: planes, truth: split.left_out}
  shape:
    use: mpi.score_planes
    from: {estimate: planes, truth: scene.true_planes}
save:
  layers/: planes
  predicted.png: frame.image
