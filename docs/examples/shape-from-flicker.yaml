# A clip under four flickering lamps → one image a lamp → normals, with the lights unknown → a mesh.
# For a clip of your own, read it with flicker.read, and the object's mask with mask.read.
steps:
  scene:
    use: flicker.simulate
    with: {height: 240, width: 300, lamps: 4, slant: [25, 35], distance: 20}
  lamps:
    use: flicker.lights
    from: {clip: scene.clip}
  parts:
    use: flicker.dichromatic
    from: {lights: lamps.lights, measured: lamps.measured, unsmoothed: lamps.unsmoothed}
  lit:
    use: flicker.lit_images
    from: {lights: lamps.lights, profiles: lamps.profiles, colours: parts.colours}
  surface:
    use: photometric.network
    from: {images: lit, mask: scene.mask}
  shape:
    use: photometric.integrate
    from: {normals: surface.normals, albedo: surface.albedo}
  viewer:
    use: photometric.relight
    from: {normals: surface.normals, albedo: surface.albedo}
  score:
    use: normals.score
    from: {estimate: surface.normals, truth: scene.normals, mask: scene.mask}
save:
  light_{n}.tif: lamps.lights
  normals.png: surface.normals
  height.pfm: shape.height
  mesh.glb: shape.mesh
