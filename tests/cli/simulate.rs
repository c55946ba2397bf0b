use std::{fs, process::Stdio, thread, time::Duration};

use crate::sandbox::Sandbox;

const SMALL: &str = "simulate --grid 32,16,16 --spin-up 6 --plume-spin-up 5 --winds 0,3 \
                     --emission 5,12 --sources 2 --shape 15,9 --source-cell 2,4 --checkpoint-every 10";

fn values(sandbox: &Sandbox, file: &str, dataset: &str) -> Vec<f64> {
    hdf5::File::open(sandbox.path(file)).unwrap().dataset(dataset).unwrap().read_raw().unwrap()
}

fn assert_same_results(sandbox: &Sandbox, [one, other]: [&str; 2]) {
    let diagnostics = |folder| sandbox.read(&format!("{folder}/diagnostics.json"));
    assert_eq!(diagnostics(one), diagnostics(other));
    for wind in [0, 3] {
        let movie = |folder| values(sandbox, &format!("{folder}/wind-{wind}.h5"), "concentration");
        assert!(movie(one) == movie(other) && movie(one).iter().sum::<f64>() > 0.0);
    }
}

#[test]
fn a_killed_run_resumes_to_the_same_numbers_on_any_threads() {
    let sandbox = Sandbox::new();
    let line =
        format!("{SMALL} --frames 205 --frame-interval 0.7 --source-radius 1 --store movies");
    let summary = sandbox.json(&format!("{line} -o whole --threads 1"));
    assert!(summary["re_lambda"].as_f64().unwrap() > 10.0);
    assert!((0.9..1.2).contains(&summary["kmax_eta"].as_f64().unwrap()));

    let mut command = sandbox.command(&format!("{line} -o killed --threads 2"));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while !sandbox.path("killed/wind-3/segment-000020.h5").exists() {
        assert!(child.try_wait().unwrap().is_none(), "the run ended early");
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let first_segment = sandbox.path("killed/wind-3/segment-000000.h5");
    let written = || fs::metadata(&first_segment).unwrap().modified().unwrap();
    let before = written();
    sandbox.json(&format!("{line} -o killed --threads 3"));
    assert_eq!(written(), before, "the run started again");
    assert_same_results(&sandbox, ["whole", "killed"]);
}

#[test]
fn a_finished_run_can_be_extended_but_not_changed() {
    let sandbox = Sandbox::new();
    for (frames, folder) in [(25, "extended"), (40, "extended"), (40, "whole")] {
        sandbox.json(&format!("{SMALL} --store movies --frames {frames} -o {folder}"));
    }
    assert_same_results(&sandbox, ["whole", "extended"]);
    let again = format!("{SMALL} --store movies -o whole");
    sandbox.fails(&format!("{again} --seed 4"), 2, &["checkpoint.h5", "seed = 0, not 4"]);
    sandbox.fails(&format!("{again} --frames 30"), 2, &["already at 40 frames"]);
    sandbox.write("whole/checkpoint.h5", "cut short");
    sandbox.fails(&again, 1, &["checkpoint.h5"]);
}

#[test]
fn a_resumed_run_names_an_earlier_file_that_is_gone_or_cut_short() {
    let sandbox = Sandbox::new();
    let line = format!("{SMALL} --store both -o flow --frames");
    sandbox.json(&format!("{line} 20"));
    for file in ["flow/wind-3/dumps-000010.h5part", "flow/wind-0/segment-000000.h5"] {
        let whole = fs::read(sandbox.path(file)).unwrap();
        sandbox.write(file, &whole[..whole.len() / 2]);
        sandbox.fails(&format!("{line} 30"), 1, &[file, "missing"]);
        fs::remove_file(sandbox.path(file)).unwrap();
        sandbox.fails(&format!("{line} 30"), 1, &[file, "missing"]);
        sandbox.write(file, whole);
    }
    assert_eq!(sandbox.json(&format!("{line} 30"))["frames"], 30);
}

#[test]
fn gridding_the_dumps_gives_the_movie_made_while_running() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{SMALL} --frames 15 --frame-interval 0.4 --store both -o flow"));
    sandbox.json(
        "grid flow/wind-3/dumps-000000.h5part flow/wind-3/dumps-000010.h5part --source 0,0,0 \
         --source-column source --source-cell 2,4 --shape 15,9 --cell 3 --slab 6 -o gridded.h5",
    );
    let live = values(&sandbox, "flow/wind-3.h5", "concentration");
    assert!(live.iter().sum::<f64>() > 100.0);
    assert_eq!(values(&sandbox, "gridded.h5", "concentration"), live);
    let mut ids = values(&sandbox, "flow/wind-3/dumps-000010.h5part", "Step#14/id");
    ids.sort_by(f64::total_cmp);
    assert!(ids.is_sorted_by(|a, b| a < b));
    assert_eq!(ids.last(), Some(&(2.0 * 12.0 * (5.0 + 6.0) - 1.0)));
    assert_eq!(values(&sandbox, "gridded.h5", "step"), values(&sandbox, "flow/wind-3.h5", "step"));
}

#[test]
fn slabs_at_further_angles_follow_each_source_and_leave_the_first_as_it_was() {
    let sandbox = Sandbox::new();
    let line = format!("{SMALL} --frames 15 --store movies --wind-direction 4,1,0");
    let summary = sandbox.json(&format!("{line} -o one"));
    // The box is twice as long as wide, so the source comes back half a width aside.
    let width = 16.0 * std::f64::consts::TAU / (3.0 * 1.05);
    let miss =
        summary["passage_miss"].as_f64().unwrap() * summary["integral_scale"].as_f64().unwrap();
    assert!((miss / (width / 2.0) - 1.0).abs() < 1e-5);
    sandbox.json(&format!("{line} --slab-angles 3 -o three"));
    let [one, three] = ["one", "three"]
        .map(|name| values(&sandbox, &format!("{name}/wind-3.h5"), "concentration"));
    let views: Vec<&[f64]> = three.chunks(15 * 15 * 9).collect();
    assert!(views.len() == 6 && [views[0], views[3]].concat() == one && views[1] != views[0]);
}

#[test]
fn a_box_and_a_line_hold_the_tracers_of_the_dumps() {
    let sandbox = Sandbox::new();
    let flow = "simulate --grid 16,16,16 --spin-up 2 --plume-spin-up 4 --winds 1 --sources 1 \
                --frames 3 --cell 2 --slab 6 --store both";
    for (shape, source) in [(vec![9, 5, 4], vec![2, 2, 1]), (vec![9], vec![2])] {
        let (folder, axes) = (shape.len().to_string(), shape.len());
        let listed = |indices: &[usize]| format!("{indices:?}").replace(['[', ']', ' '], "");
        let window = format!("--shape {} --source-cell {}", listed(&shape), listed(&source));
        sandbox.json(&format!("{flow} {window} -o {folder}"));
        let dump = format!("{folder}/wind-1/dumps-000000.h5part");
        let places = ["x", "y", "z"].map(|name| values(&sandbox, &dump, &format!("Step#2/{name}")));
        let mut expected = ndarray::ArrayD::<f64>::zeros(shape.clone());
        let tracers = (0..places[0].len()).map(|tracer| places.each_ref().map(|axis| axis[tracer]));
        for place in tracers {
            let index = |axis: usize| (place[axis] / 2.0 + source[axis] as f64 + 0.5).floor();
            let cell: Vec<_> = (0..axes).map(|axis| index(axis) as isize as usize).collect();
            let in_slab = (axes..3).all(|axis| place[axis].abs() < 3.0);
            if let Some(count) = expected.get_mut(&cell[..]).filter(|_| in_slab) {
                *count += 1.0;
            }
        }
        let movie = values(&sandbox, &format!("{folder}/wind-1.h5"), "concentration");
        assert!(expected.sum() > 10.0 && expected.iter().eq(&movie[2 * expected.len()..]));
    }
}

#[test]
fn bad_settings_are_named_and_leave_nothing_behind() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        ("--grid 100,32,32", "100 points"),
        ("--winds 3,-1", "not -1"),
        ("--winds 3,3", "twice"),
        ("--emission 1,2", "each of the 5 winds"),
        ("--kmax-eta nan", "kmax_eta"),
        ("--frames 0", "frames"),
        ("--schmidt 0", "schmidt"),
        ("--frame-interval 2", "frame_interval"),
        ("--source-radius -1", "source_radius"),
        ("--interpolation 5", "interpolation"),
        ("--source-cell 60,0", "outside"),
        ("--wind-direction 0,1,0", "mostly toward +x"),
        ("--wind-direction 1,nan,0", "wind_direction"),
        ("--slab-angles 0", "slab_angles"),
        ("--slab-angles 4", "movies or both"),
        ("--shape 9,9,9", "an index for each axis"),
    ] {
        sandbox.fails(&format!("simulate {flags} -o flow"), 2, &[cause]);
    }
    let cost = sandbox.json("simulate --grid 1024,512,512 --dry-run -o flow");
    assert!(cost["memory_bytes"].as_f64().unwrap() > 12.0 * 1024.0 * 512.0 * 512.0);
    assert!(!sandbox.path("flow").exists());
}

#[test]
fn a_stored_checkpoint_resumes_and_a_newer_one_is_refused() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("flow")).unwrap();
    sandbox.write("flow/checkpoint.h5", include_bytes!("../formats/checkpoint-1.h5"));
    let line = "simulate --grid 16,16,16 --spin-up 2 --plume-spin-up 2 --winds 3 --sources 1 \
                --frames 2";
    let [resumed, fresh] = ["flow", "fresh"]
        .map(|folder| sandbox.json(&format!("{line} -o {folder}"))["re_lambda"].as_f64().unwrap());
    assert!((resumed / fresh - 1.0).abs() < 1e-4);
    // It began before tracers diffused, and goes on so.
    sandbox.json(&format!("{line} --schmidt inf -o sharp"));
    let last =
        |folder| values(&sandbox, &format!("{folder}/wind-3/dumps-000000.h5part"), "Step#1/y");
    let is_near = |folder| last("flow").iter().zip(last(folder)).all(|(a, b)| (a - b).abs() < 0.01);
    assert!(is_near("sharp") && !is_near("fresh"));
    sandbox.fails(&format!("{line} --schmidt 1 -o flow"), 2, &["schmidt"]);
    let file = hdf5::File::open_rw(sandbox.path("flow/checkpoint.h5")).unwrap();
    file.attr("format_version").unwrap().write_scalar(&2).unwrap();
    file.close().unwrap();
    sandbox.fails(&format!("{line} -o flow"), 1, &["checkpoint format version 2"]);
}

#[test]
fn the_taylor_green_vortex_follows_the_published_one() {
    let summary = Sandbox::new().json("taylor-green --grid 64");
    assert!(summary["energy_error"].as_f64().unwrap() < 1e-4, "{summary}");
    assert!(summary["dissipation_error"].as_f64().unwrap() < 1e-2, "{summary}");
}
