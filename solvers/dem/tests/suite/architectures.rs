//! The kernels compile for GPUs that are not here, at a size that takes their paths for many blocks.

use spelt_dem::*;

use crate::{ENGINES, is_compile_only, tests_where};

tests_where! {
    is_compile_only;

    fn every_kernel_compiles_at_its_largest(space) {
        for engine in ENGINES {
            let pour = Pour { cells: [8, 8, 20] };
            let mut model = pour.model(engine);
            model.settings.precision = Precision::Double;
            model.settings.sleep = engine == Engine::Impulse;
            model.settings.sweeps.multilevel = 1;
            model.materials.push(Material { rolling_friction: 0.1, ..Material::default() });
            model.shapes.push(Shape::new(Solid::tube(1.0, 1.0, 0.5)));
            model.walls[0].surface = Surface::Mesh(vec![[[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]]]);
            model.walls[0].movement.velocity[2] = 0.1;
            let mut simulation = Simulation::new(space, model, &pour.grains())?;
            simulation.loads_mut()?;
            simulation.advance(2)?;
            Quality::of(&mut simulation, Pour::RADIUS)?;
            let kernels: Vec<_> = space.compile_reports().into_iter().map(|report| report.kernel).collect();
            assert!(kernels.iter().any(|kernel| kernel == "fused graph"), "{kernels:?}");
        }
    }
}
