"""Where the public scans and designs come from. Their licences keep them out of this repository."""

# Each folder of the data, with its makers and their GitHub repositories.
SOURCES = {
    "boxes": "boxes cut from the Kinect frames of mOSD (A. Richtsfeld and S. Alexandrov; PointCloudLibrary/data) and "
    "of YCB-Video (Xiang, Schmidt, Narayanan and Fox; portgasray/PoseCNN)",
    "tables": "Kinect frames of mOSD with its makers' labels (A. Richtsfeld and S. Alexandrov; PointCloudLibrary/data, "
    "segmentation/mOSD/test). Which objects are boxes is model-labelled",
    "parts": "the test set of Fit4CAD (Romanengo, Raffo, Qie, Anwer and Falcidieno; chiararomanengo/Fit4CAD)",
    "scenes": "scans from PointCloudLibrary/data, davidcaron/pye57 (libE57's pump room) and Debian's libcgal-demo",
    "priors": "STEP, IFC and PCF files from the tests of skokovin/freetubepc, kovacsv/occt-import-js, "
    "stepcode/stepcode, xBimTeam/XbimGeometry, ThatOpen/engine_web-ifc, opensourceBIM/TestFiles, BIM2SIM/bim2sim, "
    "EnEff-BIM/EnEffBIM_UseCases, jakob-beetz/DataSetSchependomlaan, oddtopus/dodo, open-pulse/OpenPulse and "
    "shtirlitsDva/Revit-PCF-Exporter",
    "designs": "clouds sampled from the files in priors/ with OpenCASCADE and IfcOpenShell",
    "formats": "files from the tests of PDAL/PDAL, laspy/laspy, PointCloudLibrary/pcl, cry-inc/e57, davidcaron/pye57, "
    "asmaloney/libE57Format-test-data, nmwsharp/happly, mikedh/trimesh, leomariga/pyRANSAC-3D and Debian's "
    "libcgal-demo, with expected.tsv: each one's count and bounds, from an independent reader",
}


class DataAbsent(Exception):
    def __init__(self, pattern):
        super().__init__(f"needs {pattern} in the data folder: {SOURCES[pattern.partition('/')[0]]}")
