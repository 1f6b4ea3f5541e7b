# For machines without apt or root:
#   conda env create -f environment.yml && conda activate tilewright && pip install --no-build-isolation .
name: tilewright
channels: [conda-forge, nodefaults]
dependencies:
  - python >=3.11
  - pip
  # Compiles kernels, at run time.
  - clangxx >=17
  # Build Tilewright.
  - cxx-compiler
  - cmake >=3.25
  - ninja
  - pybind11 >=3
  - scikit-build-core >=0.11
  - fmt
  - libboost-devel
  - nlohmann_json
  - spdlog >=1.12  # older ones do not compile with fmt 10 and later
  - xtensor
  - xxhash
  # Run it.
  - matplotlib-base
  - ml_dtypes
  - numpy
  - pillow
  - tqdm
