"""Teaching a trained model more, from few examples, without the data that it first learnt from."""
