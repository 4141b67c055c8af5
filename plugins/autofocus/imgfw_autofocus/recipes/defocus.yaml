# Signed defocus at every pixel of a dual-pixel pair; with a device profile, depth in metres too.
steps:
  scene:
    use: autofocus.read
    with: {path: $input}
  defocus:
    use: autofocus.network
    from: {pair: scene.pair, profile: scene.profile}
  depth:
    use: autofocus.depth
    from: {defocus: defocus.defocus, profile: scene.profile}
save:
  defocus.pfm: defocus.defocus
  confidence.pfm: defocus.confidence
  depth.pfm: depth
