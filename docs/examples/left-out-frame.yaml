# How well a stack's planes predict a frame that they have not seen, at a quarter of the size.
steps:
  scene:
    use: mpi.read
    with: {path: $input, scale: 0.25}
  align:
    use: mpi.align
    from: {stack: scene}
  split:
    use: mpi.leave_out
    from: {stack: align.stack}
  sharp:
    use: mpi.network
    from: {stack: split.stack}
  planes:
    use: mpi.planes
    from: {image: sharp.image, depth: sharp.disparity, stack: split.stack}
  frame:
    use: mpi.score_frames
    from: {planes: planes, truth: split.left_out, stack: split.stack}
save:
  predicted.png: frame.image
