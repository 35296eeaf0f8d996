# The deployments for a Prefect worker: `prefect deploy --all --prefect-file infra/prefect.yaml`.
# They are those of `steno serve`, but take their schedules from here. The worker has Stenocode installed.
name: stenocode

# With no step here, a worker would copy its own folder for each run.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /

definitions:
  pool: &pool
    name: steno

deployments:
  - name: steno
    entrypoint: stenocode.flows.refresh.refresh
    work_pool: *pool
    triggers:
      - name: steno-push
        expect: [steno.repository.pushed]
        for_each: [prefect.resource.id]
        parameters:
          source: "{{ event.payload.source }}"
  - name: steno
    entrypoint: stenocode.flows.unattended.catch_up
    work_pool: *pool
    schedules: [{cron: "17 * * * *"}]
  - name: steno
    entrypoint: stenocode.flows.unattended.refresh_corpus
    work_pool: *pool
    schedules: [{cron: "0 2 * * *"}]
  - name: steno
    entrypoint: stenocode.flows.unattended.train_base
    work_pool: *pool
    schedules: [{cron: "0 3 * * 0"}]
  - name: steno
    entrypoint: stenocode.flows.unattended.ingest_telemetry
    work_pool: *pool
    schedules: [{cron: "40 * * * *"}]
  - name: steno
    entrypoint: stenocode.flows.unattended.fit_gates
    work_pool: *pool
    schedules: [{cron: "0 5 * * *"}]
