# Only the sharp picture of a stack, as fast as can be.
steps:
  scene:
    use: mpi.read
    with: {path: $input}
  align:
    use: mpi.align
    from: {stack: scene}
  sharp:
    use: mpi.pyramid
    from: {stack: align.stack, alignment: align.alignment}
save:
  all_in_focus.tif: sharp.image
  alignment.json: align.alignment
