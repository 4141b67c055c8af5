# Normals, albedo, heights and a mesh from photographs under changing light. Lights that are not known are found.
steps:
  scene:
    use: photometric.read
    with: {path: $input}
  surface:
    use: photometric.network
    from: {images: scene.images, mask: scene.mask}
  shape:
    use: photometric.integrate
    from: {normals: surface.normals, albedo: surface.albedo}
  viewer:
    use: photometric.relight
    from: {normals: surface.normals, albedo: surface.albedo}
  score:
    use: normals.score
    from: {estimate: surface.normals, truth: scene.truth, mask: scene.mask}
save:
  normals.png: surface.normals
  normals_directx.png: {from: surface.normals, with: {convention: directx}}
  albedo.tif: surface.albedo
  lights.lp: surface.lights
  height.pfm: shape.height
  mesh.glb: shape.mesh
