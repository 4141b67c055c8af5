# A new photograph of the planes in an earlier result's layers/.
steps:
  planes:
    use: mpi.read_planes
    with: {path: $input}
  lens:
    use: mpi.render
    from: {planes: planes}
save:
  refocused.png: lens
