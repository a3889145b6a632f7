// Runs before MLflow's UI, and makes the choices that its reader would otherwise have to make.
(() => {
  const defaults = {
    "mlflow.workflowType_v1": "machine_learning", // its GenAI mode shows no runs
    "runs_page.page_size_v0": 500, // a chart draws only the runs on the page
    "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": true, // its panel would hide the scores
  };
  for (const [key, value] of Object.entries(defaults)) {
    if (localStorage.getItem(key) === null) localStorage.setItem(key, JSON.stringify(value));
  }

  // MLflow applies a linked view once, and forgets it on a reload or on Back. This keeps a
  // sweep's view as the experiment's own, as "Override saved view" does.
  let kept = null;
  async function keepView() {
    const link = /^#\/experiments\/(\d+)\b.*[?&]viewStateShareKey=((?:table|charts)-[0-9a-f]{32})/;
    const [, experiment, view] = link.exec(location.hash) ?? [];
    if (!view || view === kept) return;
    kept = view;
    const answer = await fetch(`ajax-api/2.0/mlflow/experiments/get?experiment_id=${experiment}`);
    const tags = (await answer.json()).experiment?.tags ?? [];
    const tag = tags.find(({ key }) => key === `mlflow.sharedViewState.${view}`);
    if (!tag) return;
    const key = `MLflowLocalStorage-1.1-ExperimentPage-["${experiment}"]-ReactComponentState`;
    localStorage.setItem(key, JSON.parse(tag.value).state ?? tag.value); // format 1 had no name
  }

  keepView();
  addEventListener("popstate", keepView);
  const push = history.pushState.bind(history); // which the Views menu calls, with no event
  history.pushState = (...parts) => {
    push(...parts);
    keepView();
  };
})();
