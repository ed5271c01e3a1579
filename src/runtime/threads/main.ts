import { serve } from "../../common/threads/serve.ts";
import { ASSIGN_TASK } from "../../search/vector/ivf/kmeans.ts";
import { SEARCH_TASK } from "../../search/vector/ivf/parallel-search.ts";
import { ENCODE_TASK } from "../../storage/formats/parquet/encode-task.ts";
import { SORT_TASK } from "../sort/large.ts";
import { GROUP_TASK_BODY } from "./group-task.ts";

/** What each thread of the pool runs. The build bundles it as `dist/thread.cjs`. */

serve([GROUP_TASK_BODY, SORT_TASK, ASSIGN_TASK, SEARCH_TASK, ENCODE_TASK]);
