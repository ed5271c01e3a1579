"""faiss IVF with a bitmap selector, on one thread. It prints recall and time for each mask at each number of probes."""
import json
import sys
import time

import faiss
import numpy as np

folder = sys.argv[1]
job = json.load(open(f"{folder}/job.json"))


def load(name):
    rows = np.fromfile(f"{folder}/{name}", dtype=np.float32).reshape(-1, job["dimension"])
    if job["metric"] == "cosine":
        faiss.normalize_L2(rows)
    return rows


vectors = load("vectors")

faiss.omp_set_num_threads(1)
metric = faiss.METRIC_L2 if job["metric"] == "l2" else faiss.METRIC_INNER_PRODUCT
quantizer = faiss.IndexFlat(job["dimension"], metric)
index = faiss.IndexIVFFlat(quantizer, job["dimension"], job["lists"], metric)
index.train(vectors)
index.add(vectors)

curves = []
for number, truths in enumerate(job["truths"]):
    queries = load(f"queries-{number}")
    bits = np.zeros(len(vectors), dtype=bool)
    bits[np.fromfile(f"{folder}/mask-{number}", dtype=np.uint32)] = True
    bitmap = np.packbits(bits, bitorder="little")
    selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
    if bits.all():
        selector = None
    curve, probes = [], 1
    while not curve or (curve[-1]["recall"] < 1 and curve[-1]["probes"] < job["lists"]):
        parameters = faiss.SearchParametersIVF(sel=selector, nprobe=probes)
        times, hits = [], 0
        for query, truth in zip(queries, truths):
            start = time.perf_counter()
            _, ids = index.search(query[None], 10, params=parameters)
            times.append(1000 * (time.perf_counter() - start))
            hits += len(set(ids[0].tolist()) & set(truth))
        curve.append({"probes": probes, "recall": hits / sum(map(len, truths)), "time": float(np.median(times))})
        probes = min(job["lists"], max(probes + 1, round(1.2 * probes)))
    curves.append(curve)
print(json.dumps(curves))
