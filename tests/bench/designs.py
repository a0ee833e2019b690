"""Times the upload of a design in each format, up to the end of the reply, which lists every shape."""

import json

import numpy as np

from transfers import megabytes, milliseconds, peak_memory, plant_job, running, time_upload

SIDES, RINGS = 12, 5  # of a faceted bend
GRID = 40  # elements in a row


def places(count):
    """In millimetres."""
    return np.column_stack(np.unravel_index(np.arange(count), (GRID, GRID, GRID), "F")) * 1000.0


def bend():
    """The corners and the quadrilaterals of a quarter turn."""
    turn, around = np.meshgrid(np.linspace(0, np.pi / 2, RINGS), np.arange(SIDES) * 2 * np.pi / SIDES, indexing="ij")
    reach = 150 + 50 * np.cos(around)
    corners = np.stack([reach * np.cos(turn), reach * np.sin(turn), 50 * np.sin(around)], -1).reshape(-1, 3)
    first = np.arange(SIDES * (RINGS - 1))
    second = first - first % SIDES + (first + 1) % SIDES
    return corners, np.column_stack([first, first + SIDES, second + SIDES, second])


def stl(count):
    corners, quads = bend()
    triangles = corners[quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)]
    records = np.zeros((count, len(triangles)), [("normal", "3<f4"), ("corners", "(3,3)<f4"), ("spare", "<u2")])
    records["corners"] = triangles + places(count)[:, None, None] / 3  # float32 has no digits to spare further out
    return bytes(80) + records.size.to_bytes(4, "little") + records.tobytes()


def obj(count):
    corners, quads = bend()
    faces = "f %d %d %d %d\n" * len(quads) % tuple((quads - len(corners)).ravel())
    vertices = "".join(f"v {{x}}{x + 300:07.3f} {{y}}{y + 300:07.3f} {{z}}{z + 300:07.3f}\n" for x, y, z in corners)
    metres = (places(count) / 1000 + 1).astype(int).tolist()
    return "".join(f"o {i}\n{vertices.format(x=x, y=y, z=z)}{faces}" for i, (x, y, z) in enumerate(metres)).encode()


def part21(schema, shared, each, count):
    """In `each`, @ becomes an element's number and x,y,z its place."""
    copies = (
        each.replace("@", str(i + 1)).replace("x,y,z", f"{x},{y},{z}")
        for i, (x, y, z) in enumerate(places(count).tolist())
    )
    head = f"ISO-10303-21;\nHEADER;FILE_SCHEMA(('{schema}'));ENDSEC;\nDATA;\n{shared}"
    return "".join([head, *copies, "ENDSEC;\nEND-ISO-10303-21;\n"]).encode()


def tessellated_ifc(count):
    """Each bend has its own faces."""
    corners, quads = bend()
    points = ",".join("(%.4f,%.4f,%.4f)" % tuple(corner) for corner in corners)
    triangles = ",".join("(%d,%d,%d),(%d,%d,%d)" % tuple(quad[[0, 1, 2, 0, 2, 3]] + 1) for quad in quads)
    shared = """#1=IFCPROJECT('project',$,$,$,$,$,$,$,#2);
#2=IFCUNITASSIGNMENT((#3));
#3=IFCSIUNIT(*,.LENGTHUNIT.,.MILLI.,.METRE.);
"""
    each = f"""#@0=IFCCARTESIANPOINTLIST3D(({points}));
#@1=IFCTRIANGULATEDFACESET(#@0,$,$,({triangles}),$);
#@2=IFCSHAPEREPRESENTATION($,'Body','Tessellation',(#@1));
#@3=IFCPRODUCTDEFINITIONSHAPE($,$,(#@2));
#@4=IFCCARTESIANPOINT((x,y,z));
#@5=IFCAXIS2PLACEMENT3D(#@4,$,$);
#@6=IFCLOCALPLACEMENT($,#@5);
#@7=IFCPIPEFITTING('bend-@',$,'Bend @',$,$,#@6,#@3,$,$);
"""
    return part21("IFC4", shared, each, count)


def step_assembly(count):
    """Copies of one ball. As CAD programs write it, the assembly's representation lists the place of each."""
    items = ",".join(f"#{i + 1}01" for i in range(count))
    shared = f"""#1=CARTESIAN_POINT('',(0.,0.,0.));
#2=AXIS2_PLACEMENT_3D('',#1,$,$);
#3=SPHERICAL_SURFACE('',#2,50.);
#4=ADVANCED_FACE('',(),#3,.T.);
#5=CLOSED_SHELL('',(#4));
#6=MANIFOLD_SOLID_BREP('',#5);
#10=ADVANCED_BREP_SHAPE_REPRESENTATION('',(#2,#6),$);
#20=SHAPE_REPRESENTATION('',({items}),$);
"""
    for n, name in ((1, "ball"), (2, "plant")):
        shared += f"""#{n}1=PRODUCT('{name}','{name}','',());
#{n}2=PRODUCT_DEFINITION_FORMATION('','',#{n}1);
#{n}3=PRODUCT_DEFINITION('','',#{n}2,$);
#{n}4=PRODUCT_DEFINITION_SHAPE('','',#{n}3);
#{n}5=SHAPE_DEFINITION_REPRESENTATION(#{n}4,#{n}0);
"""
    each = """#@00=CARTESIAN_POINT('',(x,y,z));
#@01=AXIS2_PLACEMENT_3D('',#@00,$,$);
#@02=ITEM_DEFINED_TRANSFORMATION('','',#2,#@01);
#@03=(REPRESENTATION_RELATIONSHIP('','',#10,#20)REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(#@02));
#@04=NEXT_ASSEMBLY_USAGE_OCCURRENCE('@','','',#23,#13,$);
#@05=PRODUCT_DEFINITION_SHAPE('','',#@04);
#@06=CONTEXT_DEPENDENT_SHAPE_REPRESENTATION(#@03,#@05);
"""
    return part21("AUTOMOTIVE_DESIGN", shared, each, count)


def files(service, count):
    """The plant is in the service's own exports. Those of GLB are large, and the PCF holds only its pipework."""
    job, result = plant_job(service, count)

    def exported(kind):
        return lambda: service.send("GET", f"{job['links']['self']}/export/{kind}").body

    return {
        "JSON, a plant": lambda: json.dumps(result).encode(),
        "STEP, the same": exported("step"),
        "IFC, the same": exported("ifc"),
        "PCF, its pipework": exported("pcf"),
        "GLB, the same plant": exported("glb"),
        "STEP, copies of one part": lambda: step_assembly(count),
        "IFC, tessellated bends": lambda: tessellated_ifc(count),
        "OBJ, the same bends": lambda: obj(count),
        "Binary STL, the same bends": lambda: stl(count),
    }


def row(name, counts, writers):
    times = []
    with running() as service:
        for count, write in zip(counts, writers):
            body = write[name]()
            seconds, read = time_upload(service, "priors", body)
            assert 0.8 * count <= read["counts"]["elements"] <= count, read
            times.append(milliseconds(seconds))
        return [name, *times, megabytes(len(body)), peak_memory(service)]


def tables(trial):
    counts = (50, 500) if trial.quick else (500, 5_000, 50_000)
    header = ["Design", *(f"{count:,} elements" for count in counts), "Largest file", "Peak memory"]
    with running() as exporter:
        writers = [files(exporter, count) for count in counts]
        yield "Uploads of designs", header, [row(name, counts, writers) for name in writers[0]]
