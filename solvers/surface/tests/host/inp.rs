//! What SWMM files mean.

use std::fs;

use approx::assert_relative_eq;
use spelt_surface::formats::inp::{self, Choices, Pipes};
use spelt_surface::{Boundary, Gauge, MM_PER_HOUR, Scheme, Series, Site, Soil};

use crate::{SQUARE, read, simulate};

#[test]
fn options_imply_the_scheme() {
    for (options, scheme) in [
        ("", Scheme::Inertial),
        ("REL_TOLERANCE 1e-5", Scheme::Diffusive),
        ("preconditioner jacobi", Scheme::Diffusive),
        ("REL_TOLERANCE 1e-5\nINTEGRATOR EXPLICIT", Scheme::Inertial),
        ("INTEGRATOR EXPLICIT\nMOMENTUM_EQUATION DIFFUSIVE_WAVE", Scheme::Diffusive),
    ] {
        let model = read(&format!("{SQUARE}[2d_options]\n{options}")).unwrap().model;
        assert_eq!(model.options.scheme, scheme, "{options}");
    }
}

#[test]
fn each_form_of_gauge_gives_its_rain() {
    // 12 mm in all, across a leap day's midnight and with a gap.
    for (form, [a, b, c]) in
        [("INTENSITY", [12, 24, 36]), ("VOLUME", [2, 4, 6]), ("CUMULATIVE", [2, 6, 12])]
    {
        let text = format!(
            "{SQUARE}[OPTIONS]\nSTART_DATE 2/29/2024\nSTART_TIME 23:40\nEND_DATE MAR-01-2024\nEND_TIME 1\n\
             [RAINGAGES]\nG {form} 0:10 0.5 TIMESERIES \"a storm\"\n[TIMESERIES]\n\
             \"A storm\" 02/29/2024 23:40 {a} 23:50 {b}\n\"A storm\" 03/01/2024 0.5 {c}\n"
        );
        let model = read(&text).unwrap().model;
        assert_eq!(model.duration, 4800.0);
        assert_relative_eq!(simulate(model).balance().unwrap().rain, 0.6, max_relative = 1e-12);
    }
}

#[test]
fn rain_is_linear_inside_the_gauges_and_by_distance_outside() {
    let rain_on_first_cell = |places: &[[f64; 2]]| {
        let mut model = read(SQUARE).unwrap().model;
        let gauge = |&[x, y]: &[f64; 2]| Gauge {
            rates: Series::constant(1e-7 * (50.0 + x + 2.0 * y)),
            place: Some([x, y]),
        };
        (model.gauges, model.initial_depth) = (places.iter().map(gauge).collect(), vec![0.0; 2]);
        simulate(model).depths().unwrap()[0] / 60e-7 - 50.0
    };
    let around = [[-9.0, -3.0], [20.0, -8.0], [14.0, 30.0], [-2.0, 12.0], [3.0, 1.0]];
    assert_relative_eq!(rain_on_first_cell(&around), 40.0 / 3.0, max_relative = 1e-12);
    let [x, y] = [20.0 / 3.0, 10.0 / 3.0];
    let beside = rain_on_first_cell(&[[x + 1.0, y], [x + 2.0, y]]);
    assert_relative_eq!(beside, x + 2.0 * y + 1.2, max_relative = 1e-12);
}

#[test]
fn feet_and_metres_agree() {
    let model = |units: &str, length: f64, depth: f64, flow: f64| {
        let [side, stage, film, low, rim, area] =
            [10.0, 0.2, 0.1, -1.0, 1.0, 0.01 / length].map(|x| x / length);
        let (rain, soak, q) = (40.0 / depth, 10.0 / depth, 0.01 / flow);
        let text = format!(
            "[OPTIONS]\nFLOW_UNITS {units}\nEND_TIME 0:02\n[JUNCTIONS]\nJ {low} {rim}\n\
             [2D_VERTICES]\n0 0 0\n{side} 0 0\n{side} {side} 0\n0 {side} {film}\n\
             [2D_TRIANGLES]\n0 1 2 0.03 {film}\n0 2 3 0.03\n[2D_TRIANGLE_NODE_MAP]\n0 J 0.6 {area}\n\
             [2D_BOUNDARY_CONDITIONS]\n0 0 SPECIFIED_STAGE {stage}\n0 2 SPECIFIED_FLOW -{q}\n1 0 RATING_CURVE C\n\
             [CURVES]\nC RATING 0 0 {rim} {q}\n[2D_INFILTRATION_DEFAULTS]\n* CONSTANT {soak}\n\
             [RAINGAGES]\nG INTENSITY 1:00 1 TIMESERIES R\n[TIMESERIES]\nR 0 {rain}\n"
        );
        let file = spelt_io::TextFile::from_bytes("m.inp", text.as_bytes());
        let choices = Choices { pipes: Pipes::FreeDrains, ..Choices::default() };
        let b =
            simulate(inp::parse(&file, ".".as_ref(), choices).unwrap().model).balance().unwrap();
        [
            b.initial,
            b.rain,
            b.boundary_inflow,
            b.boundary_outflow,
            b.drained,
            b.infiltrated,
            b.stored,
        ]
    };
    let metric = model("CMS", 1.0, 1.0, 1.0);
    assert!(metric.iter().all(|&volume| volume > 0.0), "{metric:?}");
    assert_relative_eq!(
        model("CFS", 0.3048, 25.4, 0.028316846592)[..],
        metric[..],
        max_relative = 1e-9
    );
    assert_relative_eq!(model("LPS", 1.0, 1.0, 1e-3)[..], metric[..], max_relative = 1e-9);

    let declared = read(&format!(";; UNITS: SI (m)\n{}", SQUARE.replace("CMS", "CFS"))).unwrap();
    assert_eq!(declared.model.mesh.area(0), 50.0);
}

#[test]
fn other_files_are_found_beside_the_model() {
    let folder = tempfile::tempdir().unwrap();
    let (options, mesh) = SQUARE.split_at(SQUARE.find("[2D_V").unwrap());
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    write(
        "my mesh.2dm",
        format!(
            "{mesh}[2D_BOUNDARY_CONDITIONS]\n0 0 TS_STAGE T * sea\n[2D_VERTEX_NODE_MAP]\nGULLY J"
        ),
    );
    write("tide.dat", "; levels\r\n0:00 1\r\n0:30 2\r\n".into());
    write(
        "m.inp",
        format!(
            "{options}[2D_MESH_FILE]\nFILE \".\\my mesh.2dm\"\n[TIMESERIES]\nT FILE tide.dat\n[JUNCTIONS]\nJ -1 1"
        ),
    );

    let choices = Choices { pipes: Pipes::Caller, ..Choices::default() };
    let model = inp::read(&folder.path().join("m.inp"), choices).unwrap().model;
    assert_eq!(model.openings[0].boundary, Boundary::Stage(vec![[0.0, 1.0], [1800.0, 2.0]].into()));
    assert_eq!(
        (model.openings[0].group.as_deref(), model.inlets[0].site),
        (Some("sea"), Site::Vertex(1))
    );
    assert_eq!(model.initial_depth, [0.0, 0.1]);
}

#[test]
fn a_cells_soil_comes_before_its_tags() {
    let soils = |rows: &str| {
        read(&format!("{SQUARE}[2D_INFILTRATION_DEFAULTS]\n{rows}")).unwrap().model.soils
    };
    let [one, two] = [1.0, 2.0].map(|rate| Soil::constant(rate * MM_PER_HOUR));
    assert_eq!(soils("ROAD CONSTANT 2 - - - - LOST\n* CONSTANT 1"), [one, two]);
    assert_eq!(soils("road CONSTANT 2\n[2D_INFILTRATION]\n2 CONSTANT 1"), [Soil::SEALED, one]);
}

#[test]
fn evaporation_needs_its_option() {
    let text = format!("{SQUARE}[EVAPORATION]\nMONTHLY 14.4 1 1 1 1 1 1 1 1 1 1 1\n");
    let text = text.replace("0.03 lawn", "0.03 0.1");
    let input = read(&text).unwrap();
    assert!(input.notes[0].contains("EVAPORATION CLIMATE"));
    assert_eq!(simulate(input.model).balance().unwrap().evaporated, 0.0);
    let model = read(&format!("{text}[2D_OPTIONS]\nEVAPORATION CLIMATE")).unwrap().model;
    assert_relative_eq!(simulate(model).balance().unwrap().evaporated, 1e-3, max_relative = 1e-12);
}

#[test]
fn a_chosen_duration_needs_no_end_and_has_its_months() {
    let mesh = SQUARE.replace("END_TIME 0:01\n", "");
    assert!(read(&mesh).unwrap_err().to_string().contains("--duration"));
    let text = format!(
        "{mesh}[2D_OPTIONS]\nEVAPORATION CLIMATE\n[EVAPORATION]\nMONTHLY 1 2 3 4 5 6 7 8 9 10 11 12"
    );
    let file = spelt_io::TextFile::from_bytes("m.inp", text.as_bytes());
    let choices = Choices { duration: Some(40.0 * 86400.0), ..Choices::default() };
    let model = inp::parse(&file, ".".as_ref(), choices).unwrap().model;
    assert_eq!(model.duration, 40.0 * 86400.0);
    assert_relative_eq!(model.evaporation.points()[1][..], [31.0 * 86400.0, 2e-3 / 86400.0][..]);
}

#[test]
fn a_curve_in_depths_is_doubted() {
    let rest = "[CURVES]\nC RATING -2 0\nC -1 1\n[2D_BOUNDARY_CONDITIONS]\n0 0 RATING_CURVE C";
    let warnings = read(&format!("{SQUARE}{rest}")).unwrap().warnings;
    assert!(
        warnings[0].starts_with("m.inp:16: the rating curve \"C\"")
            && warnings[0].contains("misses the bed")
    );
}
