/* Starting and ending an MPI job, and its collective calls. MPI's own errors end the job. */
#include "cluster/job.h"

#include "run/command.h"
#include "run/watch.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 1 << 27, MICROSECONDS_BETWEEN_LOOKS = 200 };
/* How many seconds a rank that has failed waits for the others to end too. */
static const double patience = 2;

/* A process joins one job, once. */
static struct {
  int rank, count;
  MPI_Comm ending; /* apart from the calls in which other ranks may be stuck */
  FILE *errors;    /* the real stderr */
  char *unheard;   /* what this rank has said, unless it is rank 0 */
  size_t unheard_size;
  const volatile sig_atomic_t *own_signal;
  volatile sig_atomic_t signal;
} job; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void bsm_job_start(int *argc, char ***argv)
{
  int level = 0;
  MPI_Init_thread(argc, argv, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.count);
  MPI_Comm_dup(MPI_COMM_WORLD, &job.ending);
  if (job.rank == 0)
    return;
  FILE *unheard = open_memstream(&job.unheard, &job.unheard_size);
  if (!unheard || !freopen("/dev/null", "w", stdout)) {
    perror("cannot start a rank");
    MPI_Abort(MPI_COMM_WORLD, BSM_FAULT);
  }
  job.errors = stderr;
  stderr = unheard;
}

static void restore_errors(bool repeat)
{
  if (job.rank == 0)
    return;
  FILE *unheard = stderr;
  stderr = job.errors;
  fflush(unheard);
  if (repeat)
    fprintf(stderr, "rank %d: %s", job.rank, job.unheard);
  fclose(unheard);
  free(job.unheard);
}

int bsm_job_end(int status)
{
  const bool failed = status == BSM_FAULT || status == BSM_MISUSE;
  int first_to_fail = failed ? job.rank : job.count;
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, &first_to_fail, 1, MPI_INT, MPI_MIN, job.ending, &request);
  const double start = bsm_seconds();
  for (int ended = 0; !ended; usleep(MICROSECONDS_BETWEEN_LOOKS)) {
    MPI_Test(&request, &ended, MPI_STATUS_IGNORE);
    if (!ended && failed && bsm_seconds() > start + patience) {
      restore_errors(true);
      MPI_Abort(MPI_COMM_WORLD, status);
      return status;
    }
  }
  restore_errors(first_to_fail == job.rank);
  MPI_Comm_free(&job.ending);
  MPI_Finalize();
  return job.rank == 0 || first_to_fail == job.rank ? status : BSM_SUCCESS;
}

bsm_int bsm_job_rank(void)
{
  return job.rank;
}

bsm_int bsm_job_size(void)
{
  return job.count;
}

/* MPI counts in ints. */
static int next_length(size_t left)
{
  return left < LONGEST_MESSAGE ? (int)left : LONGEST_MESSAGE;
}

void bsm_job_broadcast(void *bytes, size_t size, bsm_int from)
{
  for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
    MPI_Bcast((char *)bytes + done, next_length(size - done), MPI_BYTE, (int)from, MPI_COMM_WORLD);
}

void bsm_job_add(double *values, bsm_int count)
{
  for (bsm_int done = 0; done < count; done += LONGEST_MESSAGE)
    MPI_Allreduce(MPI_IN_PLACE, values + done, next_length((size_t)(count - done)), MPI_DOUBLE,
                  MPI_SUM, MPI_COMM_WORLD);
}

bool bsm_job_match(uint64_t value)
{
  uint64_t seen[] = {value, ~value}; /* the bits that any rank has set, and has clear */
  MPI_Allreduce(MPI_IN_PLACE, seen, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
  return (seen[0] & seen[1]) == 0;
}

const volatile sig_atomic_t *bsm_job_watch(const volatile sig_atomic_t *own)
{
  job.own_signal = own;
  return &job.signal;
}

static double own_signal(void)
{
  return job.own_signal ? *job.own_signal : 0;
}

double bsm_job_agree(double value)
{
  double greatest[] = {job.rank == 0 ? value : -INFINITY, own_signal()};
  MPI_Allreduce(MPI_IN_PLACE, greatest, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  job.signal = (sig_atomic_t)greatest[1];
  return greatest[0];
}

void bsm_job_average(double *values, bsm_int count)
{
  values[count] = own_signal();
  bsm_job_add(values, count + 1);
  for (bsm_int k = 0; k < count; k++)
    values[k] /= job.count;
  if (values[count] > 0 && !job.signal)
    bsm_job_agree(0);
}
