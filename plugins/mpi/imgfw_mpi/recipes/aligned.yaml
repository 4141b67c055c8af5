# A stack's frames, lined up for retouching.
steps:
  scene:
    use: mpi.read
    with: {path: $input}
  align:
    use: mpi.align
    from: {stack: scene}
save:
  frames/: align.stack
  alignment.json: align.alignment
