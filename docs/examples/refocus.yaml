# New photographs from a light field: shallow and deep focus, a focus stack, and an EPI.
steps:
  scene:
    use: lightfield.read
    with: {path: $input}
  depth:
    use: lightfield.disparity
    with: {passes: 0}
    from: {light_field: scene}
  shallow:
    use: lightfield.refocus
    with: {disparity: 1}
    from: {light_field: scene}
  deep:
    use: lightfield.refocus
    with: {disparity: 1, aperture: 1.5}
    from: {light_field: scene}
  stack:
    use: lightfield.focus_stack
    with: {frames: 5}
    from: {light_field: scene, disparity: depth}
  slice:
    use: lightfield.epi
    from: {light_field: scene}
save:
  shallow.png: shallow
  deep.jpg: {from: deep, with: {quality: 90}}
  stack/: stack
  epi.png: slice
