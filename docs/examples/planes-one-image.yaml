# The multi-plane paper's first experiment. Two planes fitted to one image render it well, but are noise themselves.
steps:
  scene:
    use: mpi.simulate
    with: {kind: two_planes, size: 128, blur: 6, bits: 16}
  split:
    use: mpi.leave_out
    from: {stack: scene.stack}
  planes:
    use: mpi.fit
    with: {positions: [-3, 3], blur_px: 1}
    from: {stack: split.left_out}
  frame:
    use: mpi.score_frames
    from: {planes: planes, truth: split.left_out}
  shape:
    use: mpi.score_planes
    from: {estimate: planes, truth: scene.true_planes}
save:
  layers/: planes
  rendered.png: frame.image
