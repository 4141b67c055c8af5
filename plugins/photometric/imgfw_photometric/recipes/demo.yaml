# photometric.normals on a simulated medal.
steps:
  scene:
    use: photometric.simulate
    with: {size: 256, lights: 24}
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
