//! The fields by time: VTK files for ParaView, and one UGRID file for QGIS.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use spelt_io::vtk::{CellType, Dataset, Series};

use super::netcdf::{self, Kind, RECORD_COUNT_AT, Variable};
use crate::{Model, Result, Simulation};

const FOLDER: &str = "fields";
const SERIES: &str = "fields.pvd";
const UGRID: &str = "fields.nc";

/// The name, description and units of each field in a UGRID record.
const FIELDS: [[&str; 3]; 5] = [
    ["Mesh2_face_depth", "depth", "m"],
    ["Mesh2_face_head", "water level", "m"],
    ["Mesh2_face_vx", "velocity, x-component", "m s-1"],
    ["Mesh2_face_vy", "velocity, y-component", "m s-1"],
    ["Mesh2_face_max_depth", "greatest depth so far", "m"],
];

pub struct Frames {
    folder: PathBuf,
    series: Series,
    ugrid: File,
}

impl Frames {
    /// What it makes in its folder.
    pub const NAMES: [&str; 3] = [FOLDER, SERIES, UGRID];

    /// Goes on after the `earlier` frames, and drops any that were written after those.
    pub fn open(folder: &Path, model: &Model, earlier: Vec<(f64, String)>) -> Result<Self> {
        let (inner, path) = (folder.join(FOLDER), folder.join(UGRID));
        fs::create_dir_all(&inner).map_err(spelt_io::Error::system("create", &inner))?;
        let open = || {
            let (start, record) =
                (ugrid_start(model), 8 + 4 * FIELDS.len() * model.mesh.cell_count());
            let mut file = File::options()
                .write(true)
                .create(earlier.is_empty())
                .truncate(false)
                .open(&path)?;
            file.write_all(&start)?;
            file.set_len((start.len() + earlier.len() * record) as u64)?;
            set_record_count(&mut file, earlier.len()).map(|()| file)
        };
        let ugrid = open().map_err(spelt_io::Error::system("write", &path))?;
        Ok(Self {
            folder: folder.to_owned(),
            series: Series::resumed(folder.join(SERIES), earlier),
            ugrid,
        })
    }

    pub fn list(&self) -> &[(f64, String)] {
        self.series.frames()
    }

    pub fn add(&mut self, simulation: &Simulation) -> Result<()> {
        let narrow = |values: Vec<f64>| values.into_iter().map(|x| x as f32).collect::<Vec<_>>();
        let (depth, head) = (narrow(simulation.depths()?), narrow(simulation.heads()?));
        let (deepest, flat) = (narrow(simulation.max_depths()?), simulation.velocities()?);
        let velocity: Vec<_> = flat.iter().map(|&[x, y]| [x as f32, y as f32, 0.0]).collect();
        let (mesh, time, count) =
            (&simulation.model().mesh, simulation.progress().time, self.list().len());

        let name = format!("{FOLDER}/{count:06}.vtu");
        Dataset::cells(mesh.vertices(), CellType::TRIANGLE, 3, mesh.triangles().as_flattened())
            .cell_data("depth", &depth)
            .cell_data("head", &head)
            .cell_data("velocity", &velocity)
            .cell_data("max_depth", &deepest)
            .save(&self.folder.join(&name))?;
        self.series.add(time, name)?;

        let along = |axis: usize| velocity.iter().map(|vector| vector[axis]).collect();
        let values = [depth, head, along(0), along(1), deepest].into_iter().flatten();
        let record: Vec<_> =
            time.to_be_bytes().into_iter().chain(values.flat_map(f32::to_be_bytes)).collect();
        let mut append = || {
            self.ugrid.seek(SeekFrom::End(0))?;
            self.ugrid.write_all(&record)?;
            set_record_count(&mut self.ugrid, count + 1)
        };
        Ok(append().map_err(spelt_io::Error::system("write", &self.folder.join(UGRID)))?)
    }
}

fn set_record_count(file: &mut File, count: usize) -> io::Result<()> {
    file.seek(SeekFrom::Start(RECORD_COUNT_AT))?;
    file.write_all(&(count as u32).to_be_bytes())
}

/// The header and the mesh.
fn ugrid_start(Model { mesh, start, .. }: &Model) -> Vec<u8> {
    let dimensions = [
        ("time", 0),
        ("nMesh2_node", mesh.vertices().len()),
        ("nMesh2_face", mesh.cell_count()),
        ("nMaxMesh2_face_nodes", 3),
    ];
    let units = format!("seconds since {}", start.as_deref().unwrap_or("2000-01-01 00:00:00"));
    let variable = |name, kind, shape, attributes| Variable { name, kind, shape, attributes };
    let coordinate = |name, meaning| {
        let attributes = vec![
            ("standard_name", meaning),
            ("units", "m"),
            ("mesh", "Mesh2"),
            ("location", "node"),
        ];
        variable(name, Kind::Double, &[1][..], attributes)
    };
    let topology = vec![
        ("cf_role", "mesh_topology"),
        ("topology_dimension", "2"),
        ("node_coordinates", "Mesh2_node_x Mesh2_node_y"),
        ("face_node_connectivity", "Mesh2_face_nodes"),
        ("face_dimension", "nMesh2_face"),
    ];
    let corners = vec![("cf_role", "face_node_connectivity"), ("start_index", "0")];
    let mut variables = vec![
        variable("Mesh2", Kind::Int, &[], topology),
        coordinate("Mesh2_node_x", "projection_x_coordinate"),
        coordinate("Mesh2_node_y", "projection_y_coordinate"),
        coordinate("Mesh2_node_z", "altitude"),
        variable("Mesh2_face_nodes", Kind::Int, &[2, 3], corners),
        variable("time", Kind::Double, &[0], vec![("standard_name", "time"), ("units", &units)]),
    ];
    variables.extend(FIELDS.map(|[name, meaning, units]| {
        let attributes =
            vec![("long_name", meaning), ("units", units), ("mesh", "Mesh2"), ("location", "face")];
        variable(name, Kind::Float, &[0, 2], attributes)
    }));

    let mut bytes = netcdf::header(&dimensions, &[("Conventions", "CF-1.8 UGRID-1.0")], &variables);
    bytes.extend([0; 4]);
    for axis in 0..3 {
        bytes.extend(mesh.vertices().iter().flat_map(|vertex| vertex[axis].to_be_bytes()));
    }
    for (cell, &[a, b, c]) in mesh.triangles().iter().enumerate() {
        let anticlockwise = if mesh.signed_area(cell) > 0.0 { [a, b, c] } else { [a, c, b] };
        bytes.extend(anticlockwise.map(u32::to_be_bytes).as_flattened());
    }
    bytes
}
