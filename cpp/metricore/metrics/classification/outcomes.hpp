#pragma once

// Every metric on predicted labels is a function of these few totals, which are counts of rows or
// sums of weights. Doubles count exactly up to 2^53.

namespace metricore {

/// One class against the rest, laid out as its 2 x 2 confusion matrix.
struct Outcomes {
  double tn = 0;
  double fp = 0;
  double fn = 0;
  double tp = 0;

  double support() const { return tp + fn; }
  double total() const { return tn + fp + fn + tp; }

  void operator+=(const Outcomes& more) {
    tn += more.tn;
    fp += more.fp;
    fn += more.fn;
    tp += more.tp;
  }
};

/// The rows that were predicted without fault, and the others.
struct Agreement {
  double right = 0;
  double wrong = 0;
};

}  // namespace metricore
