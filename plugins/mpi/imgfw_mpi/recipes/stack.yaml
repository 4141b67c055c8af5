# A sharp picture, its depth, and planes to refocus, from a stack that varies focus, aperture or both.
steps:
  scene:
    use: mpi.read
    with: {path: $input}
  align:
    use: mpi.align
    from: {stack: scene}
  sharp:
    use: mpi.network
    from: {stack: align.stack, alignment: align.alignment}
  planes:
    use: mpi.planes
    from: {image: sharp.image, depth: sharp.disparity, stack: align.stack}
save:
  all_in_focus.tif: sharp.image
  depth.pfm: sharp.depth
  confidence.pfm: sharp.confidence
  layers/: planes
  viewer.html: planes
  alignment.json: align.alignment
