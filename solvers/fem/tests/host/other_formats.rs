//! Reading the files of Abaqus, AVS and VTK.

use spelt_fem::formats::read_mesh;
use spelt_fem::{Mesh, Result};
use spelt_io::TextFile;

use crate::assert_refused;

// Each is two cubes of the materials 1 and 2, with the id 7 at x = 0 and 8 at x = 2.
const ABAQUS: &str = "*Heading\ntwo cubes\n** a comment\n*Node\n1, 0., 0., 0.\n2, 1, 0\n3, 2, 0, 0\n4, 0, 1, 0\n\
5, 1, 1, 0\n6, 2, 1, 0\n7, 0, 0, 1\n8, 1, 0, 1\n9, 2, 0, 1\n10, 0, 1, 1\n11, 1, 1, 1\n12, 2, 1, 1\n\
*Element, type=C3D8R,\n ELSET=EB1\n1, 1, 2, 5, 4, 7, 8, 11, 10,\n2, 2, 3, 6, 5, 8, 9, 12, 11\n\
*Elset, elset=Right, generate\n2, 2, 1\n*Solid Section, elset=RIGHT, material=Steel-2\n,\n\
*Surface, type=ELEMENT, name=SS7\n1, S6\n*Surface, name=\"Outlet 8\"\nPart-1.right, S4\n*Node Output\nU\n";
const UCD: &str = "# two cubes\n12 4 0 0 0\n1 0 0 0\n2 1 0 0\n3 2 0 0\n4 0 1 0\n5 1 1 0\n6 2 1 0\n7 0 0 1\n8 1 0 1\n\
9 2 0 1\n10 0 1 1\n11 1 1 1\n12 2 1 1\n1 1 hex 7 8 11 10 1 2 5 4\n2 2 hex 2 3 6 5 8 9 12 11\n\
3 7 quad 1 4 10 7\n4 8 quad 3 6 12 9\n";
const VTK: &str = "# vtk DataFile Version 3.0\nPOINTS of two cubes\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 12 double\n\
0 0 0 1 0 0 2 0 0 0 1 0 1 1 0 2 1 0\n0 0 1 1 0 1 2 0 1 0 1 1 1 1 1 2 1 1\n\
CELLS 4 28\n8 0 1 4 3 6 7 10 9\n8 1 2 4 5 7 8 10 11\n4 0 3 9 6\n4 2 5 11 8\nCELL_TYPES 4\n12 11 9 9\n\
CELL_DATA 4\nSCALARS MaterialID int 1\nLOOKUP_TABLE default\n1 2 7 8\n";

fn read(text: &str) -> Result<Mesh> {
    read_mesh(&TextFile::from_bytes("mesh", text.as_bytes()))
}

#[test]
fn each_format_gives_the_same_cubes() {
    let (start, end) = (VTK.find("CELLS").unwrap(), VTK.find("CELL_TYPES").unwrap());
    let offsets = "CELLS 5 24\nOFFSETS vtktypeint64\n0 8 16 20 24\nCONNECTIVITY vtktypeint64\n\
                   0 1 4 3 6 7 10 9 1 2 4 5 7 8 10 11 0 3 9 6 2 5 11 8\n";
    let newer_vtk = [&VTK[..start], offsets, &VTK[end..]].concat().replace(
        "SCALARS MaterialID int 1\nLOOKUP_TABLE default",
        "FIELD FieldData 1\nmaterial 1 4 int",
    );
    // The assembly has a node and a set of its own, under a number and a name that the part has too.
    let assembled = ABAQUS.replace("** a comment", "*Part, name=Part-1").replace(
        "*Surface, type",
        "*End Part\n*Assembly\n*Instance, name=Part-1\n*End Instance\n*Node\n1, 5, 5, 5\n\
         *Elset, elset=Right, instance=Part-1\n1, 2\n*Surface, type",
    ) + "*End Assembly\n";
    for text in [ABAQUS, &assembled, UCD, VTK, &newer_vtk] {
        for text in
            [text.to_owned(), format!("\u{feff}{}", text.to_uppercase().replace('\n', " \r\n\r\n"))]
        {
            let mesh = read(&text).unwrap();
            let cells = [0, 1].map(|cell| (mesh.position(cell, [0.5; 3]), mesh.material(cell)));
            assert!(
                cells.contains(&([0.5; 3], 1)) && cells.contains(&([1.5, 0.5, 0.5], 2)),
                "{cells:?}"
            );
            assert_eq!(mesh.boundary().count(), 10);
            for face in mesh.boundary() {
                let mut middle = [0.5; 3];
                middle[face.face / 2] = (face.face % 2) as f64;
                let x = mesh.position(face.cell, middle)[0];
                assert_eq!(
                    face.id,
                    if x == 0.0 {
                        7
                    } else if x == 2.0 {
                        8
                    } else {
                        0
                    },
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn an_array_of_the_points_gives_no_ids() {
    let points =
        "POINT_DATA 12\nSCALARS material int 1\nLOOKUP_TABLE default\n3 3 3 3 3 3 3 3 3 3 3 3\n";
    let mesh = read(&(VTK.replace("MaterialID", "other") + points)).unwrap();
    assert_eq!([0, 1].map(|cell| mesh.material(cell)), [0, 0]);
}

#[test]
fn bad_files_name_their_line() {
    for (text, from, to, expected) in [
        (ABAQUS, "12, 11\n", "12\n", "mesh:20: an element \"C3D8R\" of 7 nodes"),
        (ABAQUS, "2, 2, 1\n", "2, 99999999999, 1\n", "mesh:22: there is no element or set \"3\""),
        (ABAQUS, "S6", "S7", "mesh:26: expected a face from S1 to S6"),
        (ABAQUS, "** a comment", "*Instance\n1, 0, 0\n*End Instance", "mesh:3: a mesh cannot be"),
        (ABAQUS, "** a comment", "*Part", "mesh:3: this has no *END"),
        (UCD, "2 2 hex", "2 2 tet", "mesh:16: the cell type \"tet\""),
        (UCD, "12 4 0", "12 3 0", "mesh:18: there are more cells"),
        (UCD, "12 4 0", "12 5 0", "mesh:18: the file ends too soon"),
        (UCD, "12 4 0 0 0", "<VTKFile>", "mesh: this is not a text mesh"),
        (VTK, "ASCII", "BINARY", "mesh:3: expected ASCII"),
        (VTK, "UNSTRUCTURED_GRID", "POLYDATA", "mesh:4: expected UNSTRUCTURED_GRID"),
        (VTK, "12 11 9", "12 10 9", "mesh:10: cell type 10"),
        (VTK, "POINTS 12", "POINTS 99999999999", "mesh:8: expected a finite coordinate"),
        (VTK, "1 2 7 8\n", "1 2.5 7 8\n", "mesh:18: expected an id"),
    ] {
        assert_refused(read(&text.replace(from, to)), expected);
    }
    for text in [UCD, &VTK[..VTK.find("CELL_DATA").unwrap()]] {
        (0..text.len() - 1).for_each(|end| assert_refused(read(&text[..end]), "mesh"));
    }
}
