"""The arithmetic of training Gaussians, trees and linear transforms. None of it knows the trainer."""
