use rand::RngExt;

use plumetrace_base::{monitor::Monitor, random::stream};

use super::{
    grid::Grid,
    plume::{Plume, StepInterval},
    spectral::{Flow, with_opposites},
    tracers::{STENCIL_WIDTHS, Sampler, Steps, Tracer},
    *,
};

/// u = cos(k·x) (1, −1, 0) for a diagonal k, in a box of side 2π.
fn diagonal_wave(points: usize) -> Flow {
    let mut flow = Flow::new(Grid::with_k_max([points; 3], points as f64 / 3.0), 0.0);
    flow.set_velocity(with_opposites([([4, 4, 4], [[0.5, 0.0], [-0.5, 0.0], [0.0, 0.0]])]));
    flow
}

#[test]
fn interpolation_converges_at_the_order_of_its_stencil() {
    let flows = [diagonal_wave(32), diagonal_wave(48)];
    for width in STENCIL_WIDTHS {
        let [coarse, fine] = flows.each_ref().map(|flow| {
            let mut random = stream(0, "test", 0);
            let mut place = || [(); 3].map(|()| random.random_range(-7.0..7.0));
            let starts: Vec<_> = (0..2000).map(|id| Tracer::new(id, place())).collect();
            let mut tracers = starts.clone();
            Sampler::at_rest(flow.field(), width).release(&mut tracers);
            let errors = tracers.iter_mut().zip(starts).map(|(tracer, start)| {
                tracer.position = [0.0; 3];
                tracer.coast(1.0);
                let phase: f64 = start.position.iter().map(|&x| 4.0 * f64::from(x)).sum();
                (f64::from(tracer.position[0]) - phase.cos()).powi(2)
            });
            errors.sum::<f64>().sqrt()
        });
        let order = (coarse / fine).ln() / 1.5f64.ln();
        assert!((order - width as f64).abs() < 0.5, "width {width}: order {order}");
    }
}

/// The shear wave v = cos(x), passed by a wind V along x, displaces a tracer by sin(Vt)/V.
#[test]
fn tracers_follow_a_known_flow_to_third_order_with_uneven_steps() {
    let mut flow = Flow::new(Grid::with_k_max([32, 16, 16], 32.0 / 3.0), 0.0);
    flow.set_velocity(with_opposites([([1, 0, 0], [[0.0, 0.0], [0.5, 0.0], [0.0, 0.0]])]));
    let (wind, time) = (2.0, 4.0);
    let error = |count: usize| {
        let sampler = Sampler::at_rest(flow.field(), 8);
        let (mut tracers, dt) = ([Tracer::new(0, [0.0; 3])], time / count as f64);
        sampler.release(&mut tracers);
        let (mut steps, mut elapsed) = (Steps::uniform(dt), 0.0);
        let errors = [0.8, 1.2].into_iter().cycle().take(count).map(|share| {
            steps = steps.followed_by(share * dt);
            sampler.advance(&mut tracers, steps, wind, None);
            elapsed += steps.dt();
            let [x, y, _] = tracers[0].position.map(f64::from);
            (x - wind * elapsed).hypot(y - (wind * elapsed).sin() / wind)
        });
        errors.fold(0.0, f64::max)
    };
    let order = (error(40) / error(80)).log2();
    assert!(error(80) < 5e-4 && (2.7..3.4).contains(&order), "{} {order}", error(80));
}

#[test]
fn a_source_moving_through_a_shear_wave_leaves_an_unbroken_streak() {
    let settings = SimulateSettings {
        winds: vec![6.0],
        emission: vec![50.0],
        sources: 1,
        schmidt: Some(Schmidt::NO_DIFFUSION),
        ..SimulateSettings::default()
    };
    let mut flow = Flow::new(settings.box_grid(), 0.0);
    flow.set_velocity(with_opposites([([2, 0, 0], [[0.0, 0.0], [0.5, 0.0], [0.0, 0.0]])]));
    let k = flow.grid().wavenumber([2, 0, 0]);
    let (mut plume, speed) = (Plume::all(&settings).remove(0), 6.0 * 5.0);
    for step in 0..20 {
        let [start, end] = [step, step + 1].map(|step| f64::from(step) / 4.0);
        plume.advance(&flow, StepInterval { start, end, steps: Steps::uniform(0.25), u_rms: 5.0 });
    }
    assert_eq!(plume.tracers.len(), 250);
    for tracer in &plume.tracers {
        let birth = (tracer.id + 1) as f64 / 50.0;
        let exact = [speed, (k * speed * birth).cos(), 0.0].map(|rate| rate * (5.0 - birth));
        for (ours, exact) in tracer.position.into_iter().zip(exact) {
            assert!((f64::from(ours) - exact).abs() < 2e-3, "{}: {ours} {exact}", tracer.id);
        }
    }
}

/// In the shear wave w = cos(k·y), a tracer keeps the y of its birth, and rises at that speed.
#[test]
fn an_oblique_wind_carries_its_source_across_the_box_and_keeps_its_own_axes() {
    let settings = SimulateSettings {
        winds: vec![2.0],
        wind_direction: [12.0, 4.0, 3.0],
        emission: vec![50.0],
        sources: 1,
        schmidt: Some(Schmidt::NO_DIFFUSION),
        interpolation: 8,
        ..SimulateSettings::default()
    };
    let mut flow = Flow::new(settings.box_grid(), 0.0);
    flow.set_velocity(with_opposites([([0, 1, 0], [[0.0, 0.0], [0.0, 0.0], [0.5, 0.0]])]));
    let (k, mut plume) = (flow.grid().wavenumber([0, 1, 0]), Plume::all(&settings).remove(0));
    for step in 0..80 {
        let [start, end] = [step, step + 1].map(|step| f64::from(step) / 4.0);
        plume.advance(&flow, StepInterval { start, end, steps: Steps::uniform(0.25), u_rms: 6.5 });
    }
    assert_eq!(plume.tracers.len(), 1000);
    for tracer in &plume.tracers {
        let birth = (tracer.id + 1) as f64 / 50.0;
        let rise = (k * 4.0 * birth).cos() / 13.0;
        let exact = [13.0 + 3.0 * rise, 0.0, 160f64.sqrt() * rise].map(|v| v * (20.0 - birth));
        for (ours, exact) in tracer.position.into_iter().zip(exact) {
            assert!((f64::from(ours) - exact).abs() < 5e-3, "{}: {ours} {exact}", tracer.id);
        }
    }
}

#[test]
fn each_slab_counts_the_tracers_at_its_own_angle() {
    let settings = SimulateSettings { slab: 1.0, ..SimulateSettings::default() };
    let (window, mut plume) = (settings.window(3.0), Plume::all(&settings).remove(0));
    let places = [[6.0, 9.0, 0.0], [6.0, 6.0, 6.0], [6.0, 0.0, -9.0], [-3.0, 0.0, 0.0]];
    plume.tracers = places.map(|place| Tracer::new(0, place)).into();
    let counts = plume.concentration(&window, 4);
    let filled = |slab: &[u32]| {
        let cells = slab.iter().enumerate().filter(|&(_, &count)| count > 0);
        cells.map(|(cell, _)| (cell / 21, cell % 21)).collect::<Vec<_>>()
    };
    let on_axis = (4, 10);
    assert_eq!(
        counts.chunks(window.cells()).map(filled).collect::<Vec<_>>(),
        [&[on_axis, (7, 13)][..], &[on_axis, (7, 13)], &[on_axis, (7, 7)], &[on_axis]]
    );
}

#[test]
fn forced_turbulence_closes_its_energy_budget_near_the_intended_dissipation() {
    let settings = SimulateSettings {
        grid: [32; 3],
        spin_up: 30,
        plume_spin_up: 0,
        frames: 300,
        winds: vec![3.0],
        emission: vec![0.0],
        ..SimulateSettings::default()
    };
    let mut simulation = Simulation::start(&settings);
    while simulation.frames_recorded() < settings.frames {
        simulation.advance(&Monitor::silent()).unwrap();
    }
    let Diagnostics { summary, spectrum, dispersion, .. } = Diagnostics::of(&simulation);
    assert!(summary.budget_residual.abs() < 0.01, "{summary:?}");
    assert!((summary.dissipation - 1.0).abs() < 0.2, "{summary:?}");
    let energy = spectrum.energy.iter().sum::<f64>() * spectrum.wavenumber[0];
    assert!((energy / (1.5 * summary.u_rms.powi(2)) - 1.0).abs() < 0.01);
    // Tracers move ballistically at first, and in the end the two of a pair forget each other.
    assert!((0.5..1.5).contains(&(dispersion.single[0] / (2.0 * energy))));
    assert!((1.6..2.4).contains(&(dispersion.pair[299] / dispersion.single[299])));
}

/// One source's plume in still fluid, with a wind of that speed, after so many steps of 0.1.
fn laminar_plume(settings: SimulateSettings, speed: f64, steps: u32) -> Vec<[f64; 3]> {
    let settings = SimulateSettings { grid: [16; 3], winds: vec![speed], sources: 1, ..settings };
    let (flow, mut plume) = (Flow::new(settings.box_grid(), 1.0), Plume::all(&settings).remove(0));
    for step in 0..steps {
        let [start, end] = [step, step + 1].map(|step| f64::from(step) / 10.0);
        plume.advance(&flow, StepInterval { start, end, steps: Steps::uniform(0.1), u_rms: 1.0 });
    }
    plume.tracers.iter().map(|tracer| tracer.position.map(f64::from)).collect()
}

#[test]
fn a_puff_in_still_fluid_has_the_variance_of_diffusion() {
    let settings =
        SimulateSettings { emission: vec![0.0], schmidt: Some(Schmidt(4.0)), ..Default::default() };
    let (flow, mut plume) = (Flow::new(settings.box_grid(), 1.0), Plume::all(&settings).remove(0));
    plume.tracers = vec![Tracer::new(0, [0.0; 3]); 40_000];
    for step in 0..12 {
        let [start, end] = [step, step + 1].map(|step| f64::from(step) / 4.0);
        plume.advance(&flow, StepInterval { start, end, steps: Steps::uniform(0.25), u_rms: 0.0 });
    }
    let moment = |of: &dyn Fn([f32; 3]) -> f32| {
        plume.tracers.iter().map(|tracer| f64::from(of(tracer.position))).sum::<f64>() / 40_000.0
    };
    let variance = 2.0 * 3.0 / 4.0;
    for axis in 0..3 {
        assert!((moment(&|at| at[axis].powi(2)) / variance - 1.0).abs() < 0.025);
        assert!((moment(&|at| at[axis].powi(4)) / variance.powi(2) - 3.0).abs() < 0.2);
        assert!(moment(&|at| at[axis] * at[(axis + 1) % 3]).abs() < 0.025);
    }
}

#[test]
fn a_point_source_in_a_uniform_wind_gives_the_steady_concentration() {
    let (rate, speed) = (20_000.0, 2.0);
    let tracers =
        laminar_plume(SimulateSettings { emission: vec![rate], ..Default::default() }, speed, 120);
    // Rings about the axis, each a unit long and a unit thick.
    for (x, r) in
        [(-2.0, 0.0), (0.0, 1.0), (1.0, 0.0), (3.0, 0.0), (3.0, 2.0), (7.0, 0.0), (7.0, 3.0)]
    {
        let is_inside = |at: &&[f64; 3]| {
            (x..x + 1.0).contains(&at[0]) && (r..r + 1.0).contains(&at[1].hypot(at[2]))
        };
        let exact = ndarray::indices((20, 20)).into_iter().map(|(i, j)| {
            let [x, r] = [x + (i as f64 + 0.5) / 20.0, r + (j as f64 + 0.5) / 20.0];
            let d = x.hypot(r);
            rate / (2.0 * d) * (-speed * (d - x) / 2.0).exp() * r / 400.0
        });
        let (count, exact) = (tracers.iter().filter(is_inside).count() as f64, exact.sum::<f64>());
        assert!((count - exact).abs() < 4.0 * exact.sqrt(), "{x} {r}: {count} {exact}");
    }
}

#[test]
fn a_source_with_a_radius_fills_its_ball_evenly() {
    let still = SimulateSettings { schmidt: Some(Schmidt::NO_DIFFUSION), ..Default::default() };
    let tracers = laminar_plume(
        SimulateSettings { source_radius: 3.0, emission: vec![1e4], ..still },
        0.0,
        10,
    );
    let within =
        |radius: f64| tracers.iter().filter(|at| at[0].hypot(at[1]).hypot(at[2]) <= radius).count();
    assert_eq!(within(3.0001), 10_000);
    assert!((1150..1350).contains(&within(1.5)), "{}", within(1.5));
}

#[test]
fn closer_frames_keep_the_emission_and_the_budget_in_unit_time() {
    let settings = SimulateSettings {
        grid: [16; 3],
        spin_up: 20,
        plume_spin_up: 2,
        frames: 400,
        frame_interval: 0.1,
        winds: vec![0.0],
        emission: vec![7.0],
        margin: 100.0,
        ..SimulateSettings::default()
    };
    let mut simulation = Simulation::start(&settings);
    while simulation.frames_recorded() < settings.frames {
        simulation.advance(&Monitor::silent()).unwrap();
    }
    let ids = simulation.plumes[0].tracers.iter().map(|tracer| tracer.id);
    assert!(ids.eq((0..7 * 42).map(|birth| 5 * birth)));
    let Diagnostics { summary, dispersion, .. } = Diagnostics::of(&simulation);
    assert!(summary.budget_residual.abs() < 0.01, "{summary:?}");
    assert!((summary.injection / summary.dissipation - 1.0).abs() < 0.3, "{summary:?}");
    assert_eq!(dispersion.time.last(), Some(&42.0));
}

/// In the waves v = cos(k·x) and w = cos(k·y), seen from a source that has moved upwind.
#[test]
fn the_local_wind_is_the_solver_s_field_in_the_frame_of_the_source() {
    let settings =
        SimulateSettings { winds: vec![2.0], sources: 1, interpolation: 8, ..Default::default() };
    let mut flow = Flow::new(settings.box_grid(), 0.0);
    let (zero, half) = ([0.0; 2], [0.5, 0.0]);
    flow.set_velocity(with_opposites([
        ([2, 0, 0], [zero, half, zero]),
        ([0, 1, 0], [zero, zero, half]),
    ]));
    let (k, window) = (flow.grid().wavenumber([2, 0, 0]), settings.window(2.0));
    let winds = Plume::all(&settings)[0].local_wind(&flow, (5.0, 1.3), &window, 4);
    for (angle, winds) in winds.chunks(window.cells()).enumerate() {
        let (sin, cos) = (std::f64::consts::FRAC_PI_4 * angle as f64).sin_cos();
        for (cell, ours) in window.shape.cells().zip(winds) {
            let [x, y, _] =
                (cell - window.source_cell).components().map(|cells| cells as f64 * window.cell);
            let (v, w) = ((k * (x - 13.0)).cos(), (k * y * cos).cos());
            for (&ours, exact) in ours.iter().zip([10.0, v * cos + w * sin]) {
                assert!((f64::from(ours) - exact).abs() < 1e-4, "{cell}: {ours} {exact}");
            }
        }
    }
}
