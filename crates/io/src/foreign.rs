//! Naming the formats that plumetrace does not read, with the Python that brings them in.

use std::path::Path;

/// What the file was given as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    Particles,
    Movie,
    /// A likelihood map or a POMDP.
    Model,
    /// Whatever it may hold.
    Any,
}

/// A format, and Python for it in which `FILE` stands for the path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    name: &'static str,
    /// Sets `frames` to an iterable of (N, 3) arrays.
    particles: &'static str,
    /// Sets `data` to something that slices like an array.
    movie: &'static str,
    /// The keyword that gives the order of its axes, unless it names them itself.
    axes: &'static str,
    otherwise: &'static str,
}

const UNREAD: Format = Format { name: "", particles: "", movie: "", axes: IMAGES, otherwise: "" };
const IMAGES: &str = "axes=\"tyx\", ";

pub(crate) const NETCDF_3: Format = Format {
    name: "a netCDF-3 file",
    particles: "import xarray\n\
        xyz = xarray.open_dataset(FILE)[[\"x\", \"y\", \"z\"]].to_array(\"axis\")\n\
        frames = (frame.values for frame in xyz.transpose(\"time\", ..., \"axis\"))",
    movie: "import xarray\ndata = xarray.open_dataset(FILE)[\"NAME\"]",
    otherwise: "`nccopy -k nc4` makes netCDF-4 of it, which is read",
    axes: "",
};
pub(crate) const ZARR: Format = Format {
    name: "a Zarr store",
    particles: "import numpy, xarray\n\
        tracks = xarray.open_zarr(FILE, chunks=None, decode_times=False, decode_timedelta=False)\n\
        time = tracks[\"time\"].values  # [trajectory, obs], as Parcels writes them\n\
        xyz = numpy.stack([tracks[name].values for name in (\"lon\", \"lat\", \"z\")], axis=-1)\n\
        step = numpy.nanmedian(numpy.diff(time))\n\
        number = (time - numpy.nanmin(time)) / step\n\
        frames = (xyz[abs(number - n) < 0.01] for n in range(int(numpy.nanmax(number) + 1.01)))",
    movie: "import zarr\ndata = zarr.open(FILE, mode=\"r\")  # add [\"NAME\"] for a group",
    ..UNREAD
};
pub(crate) const MATLAB_5: Format = Format {
    name: "a MATLAB v5 file",
    particles: "import scipy.io\nframes = scipy.io.loadmat(FILE)[\"NAME\"]  # [time, particle, 3]",
    movie: "import scipy.io\ndata = scipy.io.loadmat(FILE)[\"NAME\"]  # [row, column, frame]",
    otherwise: "MATLAB's `save -v7.3` makes a file that is read",
    axes: "axes=\"yxt\", ",
};
pub(crate) const VIDEO: Format = Format {
    name: "a video",
    movie: "import imageio.v3\ndata = imageio.v3.imread(FILE, plugin=\"pyav\", format=\"gray\")",
    otherwise: "`ffmpeg -i VIDEO -pix_fmt gray frames/%05d.png` makes frames that are read",
    ..UNREAD
};
pub(crate) const PICTURE: Format = Format {
    name: "a JPEG, BMP or WebP picture",
    movie: "import glob, numpy, PIL.Image\n\
        names = sorted(glob.glob(FILE))  # a pattern, such as frames/*.jpg, with padded numbers\n\
        data = numpy.stack([PIL.Image.open(name).convert(\"L\") for name in names])",
    ..UNREAD
};
/// A TIFF file with a compression or a colour model that our decoder lacks.
pub(crate) const OTHER_TIFF: Format = Format {
    movie: "import tifffile  # with the package imagecodecs\ndata = tifffile.imread(FILE)",
    ..UNREAD
};
pub(crate) const LAMMPS: Format = Format {
    name: "a LAMMPS dump",
    particles: "import ase.io\n\
        frames = (atoms.positions for atoms in ase.io.iread(FILE, format=\"lammps-dump-text\"))",
    ..UNREAD
};
pub(crate) const VTK: Format = Format {
    name: "a VTK file",
    particles: "import pyvista\nframes = (pyvista.read(path).points for path in [FILE])  # each step's",
    ..UNREAD
};
pub(crate) const FEATHER: Format = Format {
    name: "an Arrow or Feather table",
    particles: "import pandas\n\
        frames = (rows[[\"x\", \"y\", \"z\"]].to_numpy() for _, rows in pandas.read_feather(FILE).groupby(\"time\"))",
    otherwise: "Parquet is read",
    ..UNREAD
};
pub(crate) const POMDPX: Format = Format {
    name: "a POMDPX model",
    otherwise: "Write the model in Cassandra's .pomdp format, which is read",
    ..UNREAD
};
pub(crate) const SPREADSHEET: Format =
    Format { name: "a spreadsheet", otherwise: "Save the sheet as CSV, which is read", ..UNREAD };
pub(crate) const HDF4: Format = Format { name: "an HDF4 file", ..UNREAD };
pub(crate) const CAMERA: Format = Format { name: "in a camera maker's own format", ..UNREAD };
pub(crate) const COMPRESSED: Format = Format {
    name: "compressed with bzip2, xz or zstd",
    otherwise: "Unpack it first; only gzipped text is read as it is",
    ..UNREAD
};

pub(crate) const PANDAS_HDF5: Format = Format {
    name: "a data frame in pandas' own HDF5 layout",
    particles: "import pandas\n\
        frames = (rows[[\"x\", \"y\", \"z\"]].to_numpy() for _, rows in pandas.read_hdf(FILE).groupby(\"time\"))",
    otherwise: "`to_parquet`, and `to_hdf` with `format=\"table\", data_columns=True`, make files that are read",
    ..UNREAD
};
/// An HDF5 dataset with a filter that libhdf5 lacks.
pub(crate) const FILTERED_HDF5: Format = Format {
    name: "",
    particles: "import h5py, hdf5plugin\nframes = h5py.File(FILE)[\"NAME\"]  # [time, particle, 3]",
    movie: "import h5py, hdf5plugin\ndata = h5py.File(FILE)[\"NAME\"]",
    otherwise: "Set HDF5_PLUGIN_PATH to a folder with that filter, or run `h5repack -f GZIP=1`",
    ..UNREAD
};

const GRID: &str = "movie = pt.grid(frames, source=(X, Y, Z), source_cell=(I, J), shape=(NX, NY), cell=D, slab=H)\n\
    movie.save(\"movie.h5\")";
const COUNT: &str = "movie = pt.Movie(data, AXESsource_cell=(I, J))\n\
    pt.likelihood(movie, threshold=C).save(\"tables.h5\")";

impl Format {
    pub fn refusal(&self, path: &Path, wanted: Wanted) -> String {
        format!("it is {}, which plumetrace does not read{}", self.name, self.advice(path, wanted))
    }

    /// Sentences to end a message with.
    pub fn advice(&self, path: &Path, wanted: Wanted) -> String {
        let mut advice = String::new();
        if !self.otherwise.is_empty() {
            advice += &format!(". {}", self.otherwise);
        }
        // A JSON string is a Python string too.
        let literal = serde_json::Value::from(path.to_string_lossy()).to_string();
        let recipes = [
            (Wanted::Particles, "particles", self.particles, GRID),
            (Wanted::Movie, "a movie", self.movie, COUNT),
        ];
        for (kind, what, opening, closing) in recipes {
            if !opening.is_empty() && [kind, Wanted::Any].contains(&wanted) {
                let code = format!("import plumetrace as pt\n{opening}\n{closing}");
                advice += if advice.ends_with(')') { "\n" } else { ". " };
                advice += &format!("As {what}, Python brings it in:\n    ");
                advice += &code
                    .replace('\n', "\n    ")
                    .replace("AXES", self.axes)
                    .replace("FILE", &literal);
            }
        }
        advice
    }
}
